import { loadAll } from 'js-yaml';
import { SCHEMA } from './yaml.ts';

export interface YamlNode {
  value: unknown;
  line: number;
  /** A list's items, or a mapping's keys and values alternately. */
  children: YamlNode[];
}

/** Parses the YAML documents in a text, with the line on which each node starts. */
export function loadWithLines(text: string): YamlNode[] {
  const documents: YamlNode[] = [];
  const open: YamlNode[] = [];
  loadAll(text, null, {
    schema: SCHEMA,
    listener(event, { line, result }) {
      const node = event === 'close' ? open.pop() : undefined;
      if (!node) return void open.push({ value: null, line: line + 1, children: [] });
      // The parser first tries each value as a mapping key, and so reports the value as its own child.
      const children = node.children.find(({ value }) => value === result)?.children ?? node.children;
      (open.at(-1)?.children ?? documents).push({ value: result, line: node.line, children });
    },
  });
  return documents;
}

/** Returns the line of the deepest key or item on the path that exists in the document. */
export function yamlLineOf({ value, line, children }: YamlNode, [step, ...rest]: PropertyKey[]): number {
  const child = Array.isArray(value)
    ? children.find((item) => item.value === value[Number(step)])
    : children.find((_, index) => index % 2 === 1 && children[index - 1]?.value === step);
  return child ? yamlLineOf(child, rest) : line;
}
