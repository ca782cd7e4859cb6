import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../cli/run.ts';
import { commandsIn, manualPages, root, textOf } from './pages.ts';
import { PICTURE, PICTURED_COMMAND, pictureOf } from './picture.ts';

const pages = ['README.md', ...manualPages];
const argumentsOf = (command) => command.replace(/ +#.*/, '').split(' ').slice(1);
const demoCommands = pages
  .flatMap(commandsIn)
  .filter(({ command }) => /^stuckctl [^|]*--demo[^|]*$/.test(command));

test('the manual has at most 11 pages and 17,000 words', () => {
  expect(manualPages.length).toBeLessThanOrEqual(11);
  expect(manualPages.flatMap((page) => textOf(page).match(/\S+/g)).length).toBeLessThanOrEqual(17_000);
});

test.for(pages)('%s shows a command and its output before its first heading', (page) => {
  expect(textOf(page).split('\n## ')[0]).toMatch(/^```console\n\$ stuckctl .*\n.*\n(?!```)/m);
});

test.for([...pages, 'CHANGELOG.md'])('every link in %s leads to a file and a heading', (page) => {
  const anchorsOf = (file) =>
    [...textOf(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
    ([, path, anchor]) => {
      const file = path ? join(dirname(page), path) : page;
      return !existsSync(join(root, file)) || (anchor && !anchorsOf(file).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.for(demoCommands.map(({ command, sample }) => [command, sample]))(
  '`%s` runs, and prints its sample if it has one',
  async ([command, sample]) => {
    const { code, stdout } = await run(argumentsOf(command));
    expect([0, 2]).toContain(code);
    // A --cause key that no longer matches would print no cause.
    expect(stdout).toMatch(/controller-missing|rbac-gap/);
    expect(stdout).toBe(sample ?? stdout);
  },
);

test("the README's picture shows the demo's current output", async () => {
  const { stdout } = await run(argumentsOf(PICTURED_COMMAND), { FORCE_COLOR: '1' });
  expect(textOf('README.md')).toContain(`](${PICTURE})`);
  expect(textOf(PICTURE), 'run `npm run docs:picture`').toBe(pictureOf(stdout));
});
