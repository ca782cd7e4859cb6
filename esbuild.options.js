import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const GENERATED = join(import.meta.dirname, 'node_modules/@kubernetes/client-node/dist/gen');
const KUBE = join(import.meta.dirname, 'src/kube');

const read = (...path) => readFileSync(join(...path), 'utf8');
const wordsOf = (text) => new Set(text.match(/\w+/g));

/**
 * client-node's API classes have megabytes of operations, and its serializer loads 700 models. This keeps the
 * operations that src/kube/typed-*.ts name, and the models that those can reach.
 */
function trimGenerated(build) {
  const typed = readdirSync(KUBE).filter((name) => name.startsWith('typed-'));
  const named = wordsOf(typed.map((name) => read(KUBE, name)).join('\n'));
  const apis = new Map(
    readdirSync(join(GENERATED, 'apis'))
      .filter((file) => named.has(file.replace(/\.js$/, 'RequestFactory')))
      .map((file) => [
        file,
        read(GENERATED, 'apis', file).replace(/^ {4}async (\w+)\(.*?^ {4}}$/gms, (method, name) =>
          named.has(name) ? method : '',
        ),
      ]),
  );
  const allModels = new Set(readdirSync(join(GENERATED, 'models')));
  // Operations and models both name a model in a string, such as "Array<V1PolicyRule>".
  const modelsIn = (source) =>
    [...wordsOf(source.match(/"[^"\n]*"/g)?.join() ?? '')].filter((word) => allModels.has(`${word}.js`));
  const models = new Set([...apis.values()].flatMap(modelsIn));
  for (const model of models)
    for (const part of modelsIn(read(GENERATED, 'models', `${model}.js`))) models.add(part);

  const replace = (filter, contentsOf) =>
    build.onLoad({ filter }, ({ path }) => ({ contents: contentsOf(path) }));
  replace(/client-node[\\/]dist[\\/]gen[\\/]apis[\\/]\w+Api\.js$/, (path) => apis.get(basename(path)));
  // Each model has a line that exports it, one that imports it and one that registers it.
  replace(/client-node[\\/]dist[\\/]gen[\\/]models[\\/]ObjectSerializer\.js$/, (path) =>
    read(path).replace(
      /^(?:(?:ex|im)port .*\/models\/(\w+)\.js';| {4}"(\w+)": \2,?)$/gm,
      (line, file, key) => (models.has(file ?? key) ? line : ''),
    ),
  );
  // KubeConfig takes two names from an index of everything. If it ever needs a third, the build fails.
  replace(
    /client-node[\\/]dist[\\/]gen[\\/]index\.js$/,
    () => `
      export { createConfiguration } from './configuration.js';
      export { ServerConfiguration } from './servers.js';`,
  );
}

/** What every bundle of stuckctl needs, whether it is an ES module or CommonJS. */
export const bundling = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  // node-fetch uses it only where Node has no URL. It is 290 KB, and its punycode prints a deprecation warning.
  // It also tries to load `encoding`, which it can do without, and that makes the single executable print a warning.
  alias: { 'whatwg-url': 'node:url', encoding: 'node:util' },
  plugins: [{ name: 'trim-client-node', setup: trimGenerated }],
};
