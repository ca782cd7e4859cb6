import { parseArgs } from 'node:util';
import { howToGetBinaries, provideBinaries } from './binaries.ts';
import { startCluster } from './cluster.ts';
import { parsePrograms, startClusterWithPrograms } from './programs.ts';
import { stage } from './scenario.ts';
import { incidents, scenarioNamed, scenarios, shareable } from './scenarios/all.ts';

const usage = 'Usage: npm run lab -- [--program IMAGE=PATH ...] [--all | --list | SCENARIO ...]';

function choose({ values, positionals }) {
  if (values.all) return shareable;
  if (positionals.length === 0) return values.program ? [] : incidents;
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
  const options = { all: flag, list: flag, help: flag, program: { type: 'string', multiple: true } };
  const args = parseArgs({ options, allowPositionals: true });
  if (args.values.help) return console.log(usage);
  if (args.values.list) return console.log(table(scenarios));
  const chosen = choose(args);
  const programs = args.values.program && parsePrograms(args.values.program);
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
  cluster = await (programs
    ? startClusterWithPrograms(programs, { scenarios: chosen })
    : startCluster({ scenarios: chosen }));
  if (chosen.length > 0) {
    console.error('Deleting things, and waiting for them to hang...');
    console.error(`\n${table(await stage(cluster, chosen))}`);
  }
  console.error(`\nKubernetes 1.${cluster.minor} is ready. In another terminal:\n`);
  console.log(`export KUBECONFIG=${cluster.kubeconfig}`);
  console.error(`node bin/stuckctl.js diagnose --stuck-after 0s\n${cluster.binaries.kubectl} get namespaces`);
  console.error('\nCtrl-C stops the cluster and removes it.');
}

await lab().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
