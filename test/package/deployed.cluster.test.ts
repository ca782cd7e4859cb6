import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { objectPath } from '../cluster/api/ref.ts';
import { provideCheckers } from '../cluster/binaries.ts';
import { startCluster } from '../cluster/cluster.ts';
import { freePort } from '../cluster/control-plane/ports.ts';
import { namespace, serviceAccount } from '../cluster/manifests/core.ts';
import { stage } from '../cluster/scenario.ts';
import { scenarioNamed } from '../cluster/scenarios/all.ts';
import { until } from '../cluster/wait.ts';
import { documentedRoles } from '../permissions/documented.ts';
import { checkout } from './installation.ts';

const PROMTOOL = process.env.STUCKCTL_TEST_PROMTOOL;
const scenario = scenarioNamed('scaled-to-zero');
const [stuck] = scenario.expected[0].objects;
const text = (path) => readFileSync(join(checkout, path), 'utf8');
const manifests = ['base', 'monitor', 'clean-up'].map((name) => `packaging/kubernetes/${name}.yaml`);
const objects = manifests.flatMap((path) => parseAllDocuments(text(path)).map((document) => document.toJS()));
let [cluster, build, executable, checkers] = [];

async function succeeds(command, args, options) {
  const { code, stdout, stderr } = await cluster.run(command, args, { cwd: checkout, ...options });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

const promtool = (args, stdin) => succeeds(PROMTOOL, args, { stdin });
const script = (name, ...args) =>
  succeeds(process.execPath, ['--import=tsx', `packaging/${name}.ts`, ...args]);

beforeAll(async () => {
  checkers = provideCheckers();
  cluster = await startCluster({ scenarios: [scenario] });
  build = join(cluster.directory, 'build');
  executable = join(build, 'stuckctl');
  await Promise.all([stage(cluster, [scenario]), script('binary', build)]);
});
afterAll(() => cluster?.stop());

describe('the executable', () => {
  const alone = (command, ...args) => cluster.run(command, args, { env: { PATH: '' } });

  test('needs nothing on the PATH, for the demo or for a cluster', async () => {
    const [demo, live] = await Promise.all([
      alone(executable, 'diagnose', '--demo', '-ojson'),
      alone(executable, 'diagnose', '--stuck-after=0s', '-ojson'),
    ]);
    expect(demo).toMatchObject({
      code: 2,
      stderr: '',
      stdout: (await cluster.stuckctl(['diagnose', '--demo', '-ojson'])).stdout,
    });
    expect(live).toMatchObject({ code: 2, stderr: '' });
    expect(JSON.parse(live.stdout).causes[0].code).toBe('controller-down');
  });

  test('is a kubectl plugin under the name that krew gives it', async () => {
    symlinkSync(executable, join(build, 'kubectl-stuck'));
    const { stdout } = await cluster.run(cluster.binaries.kubectl, ['stuck', '--help'], {
      env: { PATH: build },
    });
    expect(stdout).toContain('Usage: kubectl stuck');
  });

  test('comes in an archive with its licences and a checksum, which the krew manifest names', async () => {
    const archive = readdirSync(build).find((name) => name.endsWith('.tar.gz'));
    expect((await succeeds('tar', ['-tzf', join(build, archive)])).trim().split('\n')).toEqual([
      'stuckctl',
      'LICENSE',
      'LICENSE-NODE',
      'THIRD-PARTY-NOTICES.txt',
    ]);
    await succeeds('sha256sum', ['--check', `${archive}.sha256`], { cwd: build });
    await script('krew', 'https://git.example/stuckctl', build);
    const { metadata, spec } = parse(readFileSync(join(build, 'stuck.yaml'), 'utf8'));
    expect(metadata.name).toBe('stuck');
    expect(spec.platforms).toMatchObject([
      {
        selector: { matchLabels: { os: 'linux' } },
        uri: `https://git.example/stuckctl/releases/download/${spec.version}/${archive}`,
        sha256: createHash('sha256')
          .update(readFileSync(join(build, archive)))
          .digest('hex'),
        bin: 'stuckctl',
      },
    ]);
  });
});

test('the release workflow passes actionlint', () =>
  succeeds(join(checkers, 'actionlint'), ['.github/workflows/release.yml']));

test.skipIf(!PROMTOOL)('the alert rules and the metrics pass promtool', async () => {
  await promtool(['check', 'rules', 'packaging/prometheus/alerts.yaml']);
  await promtool(['test', 'rules', 'packaging/prometheus/alerts.test.yaml']);
  const { stdout } = await cluster.stuckctl(['diagnose', '--demo', '-oprometheus']);
  expect(stdout).toMatch(/^stuckctl_stuck_objects\{code="controller-missing",namespace="cnv"\} \d+$/m);
  await promtool(['check', 'metrics'], stdout);
});

describe('the commands for other tools exit with 0 on a stuck object', () => {
  const shell = (command, args, env) =>
    succeeds(command, args, {
      cwd: cluster.directory,
      env: { PATH: `${build}:${process.env.PATH}`, ...env },
      stdin: '\n',
    });
  const page = text('docs/automation.md');

  test.for([
    [
      {
        NAMESPACE: stuck.namespace,
        NAME: stuck.name,
        RESOURCE_NAME: stuck.kind,
        RESOURCE_GROUP: stuck.apiVersion.split('/')[0],
      },
    ],
    [{ NAMESPACE: '-', NAME: 'default', RESOURCE_NAME: 'namespaces', RESOURCE_GROUP: '' }],
  ])('k9s, on %j', async ([selected]) => {
    for (const { command, args } of Object.values(parse(text('packaging/integrations/k9s.yaml')).plugins)) {
      const [{ name, context }] = parse(readFileSync(cluster.kubeconfig, 'utf8')).contexts;
      const shown = { KUBECONFIG: cluster.kubeconfig, CONTEXT: name, CLUSTER: context.cluster, ...selected };
      const filled = args.map((arg) => arg.replace(/\$([\w-]+)/g, (all, key) => shown[key] ?? all));
      // As under `k9s --kubeconfig`, the environment does not name the cluster.
      const { code, stdout, stderr } = await cluster.run(command, filled, {
        kubeconfig: '',
        env: { PATH: `${build}:${process.env.PATH}` },
      });
      expect({ code, stderr: /error: (?!cannot ask for confirmation)/.test(stderr) }, stderr).toEqual({
        code: 0,
        stderr: false,
      });
      expect(stdout).toContain(selected.NAME);
    }
  });

  test('Chainsaw, e2e-framework and HolmesGPT', async () => {
    const { content } = parse(/```yaml\n(apiVersion: chainsaw.*?)```/s.exec(page)[1]).spec.error.catch[0]
      .script;
    expect(await shell('sh', ['-c', content], { NAMESPACE: stuck.namespace })).toContain('controller-down');
    const words = JSON.parse(
      `[${/CommandContext\(ctx, (.*?), cfg\./s.exec(page)[1].replace('"1m"', '"1s"')}]`,
    );
    expect(await shell(words[0], [...words.slice(1), cluster.kubeconfig])).toContain('controller-down');
    for (const { command } of parse(text('packaging/integrations/holmes.yaml')).toolsets.stuckctl.tools)
      await shell('sh', ['-c', command.replace('{{ namespace }}', stuck.namespace)]);
  });
});

describe('in the cluster', () => {
  /** Runs a pod's command as its container would: with its token at the usual path, no kubeconfig, and not as root. */
  async function inPod({ serviceAccountName, securityContext, containers: [{ args }] }, ...more) {
    const { status } = await cluster.request(
      'POST',
      objectPath(serviceAccount('stuckctl', serviceAccountName), 'token'),
      { spec: {} },
    );
    const mounted = join(cluster.directory, serviceAccountName, 'secrets/kubernetes.io/serviceaccount');
    mkdirSync(mounted, { recursive: true });
    for (const [name, content] of Object.entries({
      token: status.token,
      'ca.crt': cluster.authority.cert,
      namespace: 'stuckctl',
    }))
      writeFileSync(join(mounted, name), content);
    const enter = `mount --bind "$0" /var/run && exec unshare --map-user=${securityContext.runAsUser} "$@"`;
    return cluster.spawn(
      'unshare',
      [
        '-Urm',
        'sh',
        '-c',
        enter,
        join(cluster.directory, serviceAccountName),
        executable,
        ...args,
        '--stuck-after=0s',
        ...more,
      ],
      {
        kubeconfig: '',
        env: {
          HOME: '/nonexistent',
          KUBERNETES_SERVICE_HOST: '127.0.0.1',
          KUBERNETES_SERVICE_PORT: new URL(cluster.url).port,
        },
      },
    );
  }
  const specOf = (kind) => objects.find((object) => object.kind === kind).spec;

  test('the server accepts the manifests with no warning, and their roles are the documented ones', async () => {
    const applied = await cluster.kubectl(
      'apply',
      '--warnings-as-errors',
      ...manifests.flatMap((path) => ['-f', join(checkout, path)]),
    );
    expect(applied).toMatchObject({ code: 0, stderr: '' });
    expect(objects.filter(({ kind }) => kind === 'ClusterRole')).toEqual(
      documentedRoles(['widgets.example.com']).slice(0, 2),
    );
  });

  test('Prometheus scrapes the monitor, which writes nothing, and keeps its metrics when a scan fails', async () => {
    const [port, ui] = [await freePort(), await freePort()];
    const mark = cluster.audit.mark();
    const monitor = await inPod(
      specOf('Deployment').template.spec,
      `--listen=127.0.0.1:${port}`,
      '--interval=1s',
    );
    const settings = join(cluster.directory, 'prometheus.yaml');
    const job = {
      job_name: 'stuckctl',
      scrape_interval: '1s',
      static_configs: [{ targets: [`127.0.0.1:${port}`] }],
    };
    writeFileSync(
      settings,
      JSON.stringify({
        scrape_configs: [job],
        rule_files: [join(checkout, 'packaging/prometheus/alerts.yaml')],
      }),
    );
    const prometheus = cluster.spawn(join(checkers, 'prometheus'), [
      `--config.file=${settings}`,
      `--web.listen-address=127.0.0.1:${ui}`,
      `--storage.tsdb.path=${join(cluster.directory, 'tsdb')}`,
    ]);
    const untilMatches = (query) =>
      until(query, async () => {
        const response = await fetch(
          `http://127.0.0.1:${ui}/api/v1/query?${new URLSearchParams({ query })}`,
        ).catch(() => undefined);
        return response?.ok && (await response.json()).data.result.length > 0;
      });
    const counted = `stuckctl_stuck_objects{code="controller-down",namespace="${stuck.namespace}"} > 0`;
    await untilMatches(`${counted} and on() stuckctl_scan_complete == 1`);
    const scraped = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    if (PROMTOOL) await promtool(['check', 'metrics'], scraped);
    expect(scraped).not.toContain(`"${stuck.name}"`);
    const sent = cluster.audit.all(mark).filter(({ user }) => user.endsWith(':stuckctl-monitor'));
    expect(sent.length).toBeGreaterThan(50);
    expect(
      sent.filter(({ verb, resource }) => !['get', 'list'].includes(verb) && !resource?.endsWith('reviews')),
    ).toEqual([]);

    // Deleting a ServiceAccount invalidates its token, and the kubelet then mounts a new one.
    const account = serviceAccount('stuckctl', 'stuckctl-monitor');
    await cluster.delete(account);
    await untilMatches(
      `${counted} and on() stuckctl_scan_complete == 0 and on() stuckctl_scans_total{result="failure"} > 0`,
    );
    expect((await fetch(`http://127.0.0.1:${port}/healthz`)).status).toBe(200);
    await cluster.apply(account);
    const second = await inPod(specOf('Deployment').template.spec, `--listen=127.0.0.1:${port}`);
    expect(await second.done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: cannot listen on .*already in use/),
    });
    await untilMatches('stuckctl_scan_complete == 1');

    for (const { child } of [monitor, prometheus]) child.kill('SIGTERM');
    expect((await monitor.done).code).toBe(130);
  });

  test('the clean-up job unblocks a labelled namespace', async () => {
    const role = objects.find(({ metadata }) => metadata.name === 'stuckctl-unblock');
    await cluster.patch(role, { rules: documentedRoles([stuck.apiVersion.split('/')[0]])[1].rules });
    const labelled = namespace(stuck.namespace);
    await cluster.patch(labelled, { metadata: { labels: { 'stuckctl.io/clean-up': 'true' } } });
    await cluster.delete(labelled);
    await cluster.waitCondition(labelled, 'NamespaceFinalizersRemaining');
    const { done } = await inPod(specOf('CronJob').jobTemplate.spec.template.spec);
    const { stdout, stderr } = await done;
    expect(stdout, stderr).toContain('Scale');
    await cluster.waitGone(stuck);
  });
});
