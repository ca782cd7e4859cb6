import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { bundling } from '../../esbuild.options.js';
import { createAuthority } from '../cluster/control-plane/certificates.ts';
import { json, kubeconfig, scratch, serve } from './mock-server.ts';

// A lazy import of CommonJS behaves differently once bundled, and the other tests run the sources.
const ESM = {
  format: 'esm',
  splitting: true,
  banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
};

test.each([
  ['.mjs', ESM],
  ['.cjs', { format: 'cjs' }],
])(
  'bundled as %s, src/kube runs an allowed plugin, sends a request, and lets the process exit',
  async (extension, format) => {
    const { directory, write } = scratch();
    const { url } = await serve(
      (response) => json(response, { status: { allowed: true } }),
      await (await createAuthority(directory)).server('api.test'),
    );
    const contents = `
    import { connect } from './connection.ts';
    import { createReader } from './reader.ts';
    connect({ kubeconfig: process.argv[2], env: process.env, userAgent: 'test' }).then(async (connection) => {
      console.log(await createReader(connection).review('selfsubjectaccessreviews', {}));
      connection.close();
    });`;
    const { metafile } = await build({
      ...bundling,
      ...format,
      stdin: { contents, resolveDir: join(import.meta.dirname, '../../src/kube') },
      outdir: directory,
      outExtension: { '.js': extension },
      metafile: true,
    });
    expect(Object.keys(metafile.inputs).some((path) => /models\/V1Pod\.js|tr46/.test(path))).toBe(false);

    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: 't' } });
    const user = { exec: { apiVersion, command: 'echo', args: [credential] } };
    const KUBERC = write('kuberc', {
      apiVersion: 'kubectl.config.k8s.io/v1beta1',
      kind: 'Preference',
      credentialPluginPolicy: 'Allowlist',
      credentialPluginAllowlist: [{ command: 'echo' }],
    });
    const config = write('config', kubeconfig({ server: url, 'certificate-authority': 'ca.crt' }, user));
    const args = ['--pending-deprecation', join(directory, `stdin${extension}`), config];
    const env = { PATH: process.env.PATH, KUBERC };
    const output = await promisify(execFile)(process.execPath, args, { env, timeout: 30_000 });
    expect(output).toEqual({ stdout: '{ allowed: true, reason: undefined }\n', stderr: '' });
  },
);

/** The sources in the chunks that importing each of these files of src/kube loads, with their bundled sizes. */
async function loadedBy(...names) {
  const { metafile } = await build({
    ...bundling,
    ...ESM,
    entryPoints: ['connection', 'reader', 'writer', 'discovery'].map((name) =>
      join(import.meta.dirname, `../../src/kube/${name}.ts`),
    ),
    outdir: scratch().directory,
    minify: true,
    metafile: true,
  });
  const chunks = new Set(
    names.map((name) =>
      Object.values(metafile.outputs).find(({ entryPoint }) => entryPoint?.endsWith(`kube/${name}.ts`)),
    ),
  );
  for (const { imports } of chunks)
    for (const { path, kind, external } of imports)
      if (kind === 'import-statement' && !external) chunks.add(metafile.outputs[path]);
  return [...chunks].flatMap(({ inputs }) => Object.entries(inputs));
}

test('the modules that an offline run imports do not load client-node', async () => {
  const loaded = await loadedBy('reader', 'writer', 'discovery');
  expect(loaded.find(([path]) => path.includes('client-node'))).toBeUndefined();
});

test('connecting loads no API class, and the typed reads load only what they use', async () => {
  const generated = async (name) =>
    (await loadedBy(name)).filter(([path]) => /gen\/(apis|models)\//.test(path));
  expect(await generated('connection')).toEqual([]);
  const bytes = (await generated('typed-reads')).reduce(
    (sum, [, { bytesInOutput }]) => sum + bytesInOutput,
    0,
  );
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThan(50_000);
});
