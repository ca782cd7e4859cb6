export type Layout = 'must-gather' | 'support-bundle' | 'rancher-bundle' | 'cluster-info';

export interface Container {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
}

export interface ObjectsRole {
  holds: 'objects';
  /** The type that the path names. */
  type?: string;
  namespace?: string;
  /**
   * What the file says about the objects that it lacks. `all`: a list or an array here is the whole list.
   * `list`: only a list is. `typed-list`: only a list that names its items' kind is. `some`: it is one of
   * the objects that the collector was asked for, which are often all.
   */
  covers?: 'all' | 'list' | 'typed-list' | 'some';
}

/** What a file is, going by its path. */
export type Role = {
  layout: Layout;
  /** People's own directories have such paths too, so this one does not prove the layout. */
  ambiguous?: boolean;
} & (
  | ObjectsRole
  | ({ holds: 'log' } & Container)
  | { holds: 'errors'; about: string }
  | { holds: 'marked-logs' | 'discovery' | 'timestamp' | 'version' | 'nothing' }
);
