import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { builtInCatalog, type Catalog, findCatalogEntry } from '../../src/catalog/catalog.ts';
import { loadCatalog } from '../../src/files/catalog.ts';
import { UserError } from '../../src/model/errors.ts';

const directory = mkdtempSync(join(tmpdir(), 'stuckctl-catalog-'));
afterAll(() => rmSync(directory, { recursive: true }));

function save(content: string | Buffer, name = 'team.yaml'): string {
  writeFileSync(join(directory, name), content);
  return join(directory, name);
}

async function ownEntries(content: string | Buffer): Promise<Catalog> {
  return (await loadCatalog([save(content)])).slice(0, -builtInCatalog.length);
}

const ENTRY = `- finalizer: example.com/cleanup
  project: Café
  controller:
    description: the operator
    runs: in-cluster
  loss: data
`;

const KEPT_BY = `${ENTRY}  cleanup:
    does: destroys
    what: the database
    keptBy:
`;

const parsed = {
  finalizer: 'example.com/cleanup',
  project: 'Café',
  controller: { description: 'the operator', runs: 'in-cluster' },
  loss: 'data',
};

describe('loadCatalog', () => {
  it('loads the example in the manual', async () => {
    const page = readFileSync(new URL('../../docs/catalog.md', import.meta.url), 'utf8');
    const catalog = await ownEntries(page.match(/```yaml(.*?)```/s)?.[1] ?? '');
    expect(findCatalogEntry(catalog, 'databases.example.com/cleanup')?.blockers?.[0]?.code).toBe(
      'deletion-protected',
    );
    expect(findCatalogEntry(catalog, 'databases.example.com/cleanup')?.cleanup?.keptBy).toHaveLength(1);
    expect(findCatalogEntry(catalog, 'dns.example.com/record')?.controller.runs).toBe('outside');
  });

  it('puts the files in order, before the built-in entries', async () => {
    const catalog = await loadCatalog([save(ENTRY, 'a.yaml'), save(ENTRY.replace('Café', 'B'), 'b.yaml')]);
    expect(catalog).toEqual([parsed, { ...parsed, project: 'B' }, ...builtInCatalog]);
  });

  it.each([
    ['a BOM and CRLF', `\ufeff${ENTRY.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${ENTRY}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${ENTRY}`, 'utf16le').swap16()],
    ['empty documents', `---\n# ours\n---\n${ENTRY}---\n`],
    ['one entry without a list', ENTRY.replace(/^../gm, '')],
    ['JSON', JSON.stringify([parsed], null, '\t')],
  ])('reads %s', async (_, content) => {
    expect(await ownEntries(content)).toEqual([parsed]);
  });

  it('reads an empty file, several documents and merge keys', async () => {
    expect(await ownEntries('')).toEqual([]);
    expect(await ownEntries(`${ENTRY}---\n${ENTRY.replace('cleanup', 'other')}`)).toHaveLength(2);
    const merged = `${ENTRY.replace('- ', '- &base\n  ')}- <<: *base\n  finalizer: b.io/c\n`;
    expect(await ownEntries(merged)).toEqual([parsed, { ...parsed, finalizer: 'b.io/c' }]);
  });

  it('reads an unquoted true as text for an annotation, and as a boolean for a field', async () => {
    const [entry] = await ownEntries(
      `${ENTRY}  harmless: [{annotation: a, value: true}, {field: spec.a, value: true}]`,
    );
    expect(entry?.harmless).toEqual([
      { annotation: 'a', value: 'true' },
      { field: 'spec.a', value: true },
    ]);
  });

  it.each([
    [`${ENTRY}  lose: x\n`, '7: unknown key "lose" in an entry'],
    [ENTRY.replace('in-cluster', 'here'), '5: controller.runs must be one of control-plane, in-cluster'],
    [ENTRY.replace('    runs: in-cluster\n', ''), '3: controller.runs is missing'],
    [ENTRY.replace('Café', ''), '2: project is empty'],
    [ENTRY.replace('example.com/cleanup', '"*"'), '1: finalizer must be a name'],
    [`${ENTRY}  kinds: Widget\n`, '7: kinds must be a list'],
    [`${ENTRY}  kinds:\n  - Widget\n  - gadgets\n`, '9: kinds must be spelled as in a manifest'],
    [`${ENTRY}  harmless:\n  - {label: a, annotation: b}\n`, '8: harmless needs exactly one of'],
    [`${ENTRY}  harmless:\n  - field: spec.a\n`, '8: harmless needs a value'],
    [`${ENTRY}  cleanup: destroys\n`, '7: cleanup must be a mapping'],
    [`${ENTRY}  cleanup: {does: drops, what: it}\n`, '7: cleanup.does must be one of destroys, prunes'],
    [`${ENTRY}  cleanup: {does: prunes}\n`, '7: cleanup.what is missing'],
    [`${ENTRY}  cleanup: {does: prunes, what: It all goes.}\n`, '7: cleanup.what must be a phrase'],
    [`${KEPT_BY}    - annotation: a\n`, '11: cleanup.keptBy.setting is missing'],
    [`${KEPT_BY}    - setting: {field: spec.mode, value: keep}\n`, '11: cleanup.keptBy names spec.mode'],
    [
      `${KEPT_BY}    - setting: {label: a}\n    - setting: {label: b}\n      unless: [{field: spec.mode, value: purge}]\n`,
      '12: cleanup.keptBy names spec.mode',
    ],
    [`${ENTRY}---\n${ENTRY}`, '8: example.com/cleanup already has an entry on line 1'],
    [`${ENTRY}  loss: none\n`, '7: not valid YAML'],
    [ENTRY.replace('  project', '\tproject'), '2: not valid YAML: indent with spaces'],
    [ENTRY.replace('project: ', 'project:\u00a0'), '2: not valid YAML: the line has a no-break space'],
    [`\`\`\`yaml\n${ENTRY}\`\`\`\n`, '1: not valid YAML: remove the Markdown code fence'],
    ['- *nowhere\n', '1: not valid YAML'],
    [ENTRY.replace('data', '&self [*self]'), '6: loss must be one of'],
    [JSON.stringify([parsed, { ...parsed, loss: 1 }], null, 2), '18: loss must be one of'],
    ['just text\n', '1: an entry must be a mapping'],
    [`${ENTRY}  "\\e[2J": x\n`, '7: unknown key "\\u001b[2J"'],
  ])('names the file, line and cause of mistake %#', async (content, expected) => {
    const loading = ownEntries(content);
    await expect(loading).rejects.toBeInstanceOf(UserError);
    await expect(loading).rejects.toThrow(`team.yaml:${expected}`);
  });

  it('says why a file cannot be read', async () => {
    await expect(loadCatalog([join(directory, 'absent.yaml')])).rejects.toThrow('absent.yaml: no such file');
    await expect(loadCatalog([directory])).rejects.toThrow('it is a directory');
  });
});
