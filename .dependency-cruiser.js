// Each folder of src/ imports only from those before it. docs/contributing.md says what each is for.
const pure = [
  'model',
  'text',
  'catalog',
  'snapshot',
  'messages',
  'rbac',
  'safety',
  'graph',
  'attribution',
  'admission',
  'actions',
  'causes',
  'diagnosis',
  'preflight',
  'plan',
  'report',
  'explain',
];
const impure = ['files', 'kube', 'collect', 'dumps', 'apply', 'monitor', 'cli'];
const layers = [...pure, ...impure];

const inside = (folders) => `^src/(${folders.join('|')})/`;

export default {
  forbidden: [
    { name: 'no-cycle', severity: 'error', from: {}, to: { circular: true } },
    ...layers.map((layer, index) => ({
      name: `no-upward-import-from-${layer}`,
      severity: 'error',
      from: { path: inside([layer]) },
      to: { path: '^src/', pathNot: inside(layers.slice(0, index + 1)) },
    })),
    {
      name: 'safety-reads-no-prose',
      comment:
        'What authorises a write must not depend on a guess, so it can reach no rule and no parser of messages.',
      severity: 'error',
      from: { path: inside(['safety']) },
      to: {
        path: '^src/',
        pathNot: inside(['model', 'text', 'catalog', 'snapshot', 'rbac', 'safety']),
        reachable: true,
      },
    },
    {
      name: 'one-caller-of-the-writer',
      severity: 'error',
      from: { pathNot: '^src/apply/guarded-write' },
      to: { path: '^src/kube/writer' },
    },
    {
      name: 'no-write-past-the-writer',
      comment: 'The reader builds a write only as a dry run.',
      severity: 'error',
      from: { pathNot: '^src/kube/' },
      to: { path: '^src/kube/(mutation|typed-writes)', dependencyTypesNot: ['type-only'] },
    },
    { name: 'not-in-a-layer', severity: 'error', from: { path: '^src/', pathNot: inside(layers) }, to: {} },
    {
      name: 'no-io-in-pure-layers',
      comment: 'They may use only libraries that compute. Clocks and other globals are barred in biome.json.',
      severity: 'error',
      // digest.ts takes only a hash function from node:crypto.
      from: { path: inside(pure), pathNot: '^src/model/digest' },
      to: {
        pathNot: [
          '^src/',
          'node_modules/(zod|chalk|cli-table3|js-yaml|lossless-json|prom-client|picomatch|ipaddr\\.js)/',
        ],
      },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
