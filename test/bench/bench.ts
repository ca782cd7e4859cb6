import { once } from 'node:events';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { cases } from './cases.ts';
import { startPopulated } from './populations.ts';

const usage = `Usage: npm run bench -- [CASE ...] [--runs N] [--no-kubectl] [--hold]

${Object.entries(cases)
  .map(([name, { title }]) => `  ${name.padEnd(17)}${title}`)
  .join('\n')}

  --runs N      timed runs of each command (default 7); kubectl get runs once
  --no-kubectl  leave out kubectl get, which takes most of the time and memory
  --hold        keep each cluster until Enter is pressed, for profiling`;

const round = (value) => String(Number(value.toFixed(2)));

function table(results) {
  const rows = Object.entries(results).map(([name, result]) => [
    name,
    result.runs,
    result.wall.toFixed(2),
    `${result.fastest.toFixed(2)}-${result.slowest.toFixed(2)}`,
    result.cpu.toFixed(2),
    result.mebibytes.toFixed(0),
    result.requests,
    result.load.toFixed(1),
  ]);
  return [['', 'runs', 'wall s', 'range', 'CPU s', 'peak MiB', 'requests', 'load'], ...rows]
    .map(([name, ...cells]) => `  ${name.padEnd(14)}${cells.map((cell) => ` ${cell}`.padStart(12)).join('')}`)
    .join('\n');
}

async function describeSetting(cluster) {
  const { gitVersion } = await cluster.request('GET', '/version');
  return `Kubernetes ${gitVersion}, etcd ${cluster.etcdVersion}, Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`;
}

async function bench() {
  const flag = { type: 'boolean' };
  const { values, positionals } = parseArgs({
    options: { runs: { type: 'string', default: '7' }, 'no-kubectl': flag, hold: flag, help: flag },
    allowPositionals: true,
  });
  if (values.help) return console.log(usage);
  if (!/^[1-9]\d*$/.test(values.runs) || positionals.some((name) => !Object.hasOwn(cases, name)))
    throw new Error(usage);
  const options = { runs: Number(values.runs), kubectl: !values['no-kubectl'] };
  const chosen = Object.entries(cases).filter(([name]) => !positionals.length || positionals.includes(name));

  const earlier = {};
  for (const population of new Set(chosen.map(([, each]) => each.population))) {
    if (population) console.error(`\nLoading ${population.crds} CRDs and ${population.objects} objects...`);
    const cluster = population && (await startPopulated(population));
    try {
      if (cluster && Object.keys(earlier).length === 0) console.log(await describeSetting(cluster));
      for (const [name, { title, run }] of chosen.filter(([, each]) => each.population === population)) {
        const { results, targets } = await run(cluster, options, earlier);
        earlier[name] = results;
        console.log(`\n${name}: ${title}\n${table(results)}`);
        for (const { what, value, target, met } of targets) {
          console.log(`  ${met ? 'met   ' : 'MISSED'}  ${round(value)} ${what} (${target})`);
          if (!met) process.exitCode = 1;
        }
      }
      if (cluster && values.hold) {
        console.error(`\nexport KUBECONFIG=${cluster.kubeconfig}\nPress Enter to go on.`);
        await once(process.stdin.resume(), 'data');
        process.stdin.pause();
      }
    } finally {
      await cluster?.stop();
    }
  }
}

await bench().catch((error) => {
  console.error(error.message);
  process.exit(2);
});
