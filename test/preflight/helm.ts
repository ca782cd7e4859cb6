import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { provideHelm } from '../cluster/binaries.ts';

/** Real Helm on a test cluster. It acts as the harness, so it does not show in the audit log. */
export function helmOn(cluster, env = {}) {
  const program = provideHelm();
  const home = join(cluster.directory, 'helm');
  const options = {
    kubeconfig: join(cluster.directory, 'harness.kubeconfig'),
    env: {
      ...env,
      HELM_CACHE_HOME: home,
      HELM_CONFIG_HOME: home,
      HELM_DATA_HOME: home,
      KUBECACHEDIR: join(cluster.directory, 'kubectl-cache'),
    },
  };
  async function succeed(command, args) {
    const { code, stderr } = await cluster.run(command, args, options);
    assert.equal(code, 0, stderr);
  }
  /** A chart with these manifests in `templates/` and `crds/`. */
  function chartOf(name, templates, crds = []) {
    const chart = mkdtempSync(join(cluster.directory, 'chart-'));
    writeFileSync(join(chart, 'Chart.yaml'), `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`);
    for (const [folder, manifests] of Object.entries({ templates, crds })) {
      mkdirSync(join(chart, folder));
      for (const [index, manifest] of manifests.entries())
        writeFileSync(join(chart, folder, `${index}.yaml`), JSON.stringify(manifest, null, 1));
    }
    return chart;
  }
  return {
    run: (...args) => succeed(program, args),
    /** Runs printed commands as a user would paste them. */
    paste(commands) {
      const tools = `kubectl() { '${cluster.binaries.kubectl}' "$@"; }\nhelm() { '${program}' "$@"; }`;
      return succeed('bash', ['-ec', [tools, ...commands].join('\n')]);
    },
    install: (name, namespace, templates, crds) =>
      succeed(program, [
        'install',
        name,
        chartOf(name, templates, crds),
        '-n',
        namespace,
        '--create-namespace',
      ]),
    upgrade: (name, namespace, templates) =>
      succeed(program, ['upgrade', name, chartOf(name, templates), '-n', namespace]),
  };
}
