export type Layout = 'must-gather' | 'support-bundle' | 'rancher-bundle' | 'cluster-info';

export interface Container {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
}

export interface ObjectsRole {
  content: 'objects';
  /** The type that the path names. */
  type?: string;
  namespace?: string;
  /**
   * When the file is a complete list of the type. `all`: if it is a list or an array. `list`: only if it is a list.
   * `typed-list`: only if it is a list that names its items' kind. `some`: never; the file has one of the objects that
   * the dump tool was asked for, although the tool is often asked for all of them.
   */
  covers?: 'all' | 'list' | 'typed-list' | 'some';
}

/** The role of a file in a dump, inferred from its path. */
export type FileRole = {
  layout: Layout;
  /** True if ordinary directories have such paths too, so the path does not prove the layout. */
  ambiguous?: boolean;
} & (
  | ObjectsRole
  | ({ content: 'log' } & Container)
  | { content: 'errors'; about: string }
  | { content: 'marked-logs' | 'discovery' | 'timestamp' | 'version' | 'nothing' }
);
