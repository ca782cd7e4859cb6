import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { kubeconfig, scratch, serve } from './mock-server.ts';

// A lazy import of CommonJS behaves differently once bundled, and the other tests run the sources.
test('bundled, it reads a YAML kubeconfig, sends a request, and lets the process end', async () => {
  const { directory, write } = scratch();
  const { url } = await serve();
  const contents = `
    import { connect } from './connection.ts';
    import { createReader } from './reader.ts';
    const connection = await connect({ kubeconfig: process.argv[2], env: {}, userAgent: 'test' });
    console.log(await createReader(connection).getPath('/version'));
    connection.close();`;
  await build({
    stdin: { contents, resolveDir: join(import.meta.dirname, '../../src/kube') },
    outdir: directory,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  });
  const args = [join(directory, 'stdin.mjs'), write('config', kubeconfig({ server: url }))];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 9000 });
  expect(stdout).toBe('{ metadata: {} }\n');
});
