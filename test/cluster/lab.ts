import { parseArgs } from 'node:util';
import { howToGetBinaries, provideBinaries } from './binaries.ts';
import { startCluster } from './cluster.ts';
import { stage } from './scenario.ts';
import { incidents, scenarioNamed, scenarios, shareable } from './scenarios/all.ts';

const usage = 'Usage: npm run lab -- [--all | --list | SCENARIO ...]';

function choose({ values, positionals }) {
  if (values.all) return shareable;
  if (positionals.length === 0) return incidents;
  return [...new Set(positionals)].map(scenarioNamed);
}

function table(listed) {
  const width = Math.max(...listed.map(({ name }) => name.length));
  const causes = ({ expected }) =>
    [...new Set(expected.map(({ code }) => code))].join(', ') || 'nothing is wrong';
  return listed.map((scenario) => `  ${scenario.name.padEnd(width)}  ${causes(scenario)}`).join('\n');
}

async function lab() {
  const flag = { type: 'boolean' };
  const args = parseArgs({ options: { all: flag, list: flag, help: flag }, allowPositionals: true });
  if (args.values.help) return console.log(usage);
  if (args.values.list) return console.log(table(scenarios));
  const chosen = choose(args);
  try {
    provideBinaries();
  } catch (error) {
    throw new Error(`${error.message}\n${howToGetBinaries}`);
  }

  let cluster = null;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    // Before the cluster is up, exiting is enough: its processes and files are tethered to ours.
    process.on(signal, () => void Promise.resolve(cluster?.stop()).finally(() => process.exit(0)));
  }
  console.error('Starting etcd, kube-apiserver and kube-controller-manager...');
  cluster = await startCluster({ scenarios: chosen });
  console.error('Deleting things, and waiting for them to hang...');
  const staged = await stage(cluster, chosen);
  console.error(`\n${table(staged)}\n\nKubernetes 1.${cluster.minor} is ready. In another terminal:\n`);
  console.log(`export KUBECONFIG=${cluster.kubeconfig}`);
  console.error(`node bin/stuckctl.js diagnose --stuck-after 0s\n${cluster.binaries.kubectl} get namespaces`);
  console.error('\nCtrl-C stops the cluster and removes it.');
}

await lab().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
