import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const page = readFileSync(new URL('../../docs/access.md', import.meta.url), 'utf8');

const blocks = (language) =>
  [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter((match) => match[1] === language)
    .map((match) => match[2]);

/** Returns the ClusterRoles of docs/access.md, with `groups` in place of the example API group. */
export const documentedRoles = (groups) =>
  blocks('yaml').map((text) => parse(text.replace('widgets.example.com', groups.join(', '))));

export const documentedCommand = (start) => blocks('sh').find((text) => text.startsWith(start));
