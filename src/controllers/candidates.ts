import type { Evidence } from '../diagnosis/report.ts';
import { denialsIn } from '../logs/denial.ts';
import { grantsOf } from '../rbac/grants.ts';
import { qualifiedName } from '../report/phrases.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Health, healthOf } from './health.ts';
import type { Inquiry } from './inquiry.ts';
import { areRelated, isDistinctive, matchesGlob, sharedWord, wordsOf } from './likeness.ts';
import { type Rights, rightsOf } from './rights.ts';
import { allRunners, describeRunner, type Runner, templateOf } from './runner.ts';
import { isSinceDeletion, logsAbout, logsOf, statementsOn } from './statements.ts';

/** A runner that may answer for a finalizer, with the signals that say so. */
export interface Candidate {
  runner: Runner;
  rights: Rights;
  health: Health;
  /** All signals, weighed. A lead of two is clear. */
  score: number;
  /** The part of the score that points at this finalizer, and not merely at its type. */
  affinity: number;
  /** Its name is like the type's. */
  alike: boolean;
  /** It is confined to other namespaces, by its rights or its settings. */
  confined: boolean;
  /** It has lately logged about the objects, and not just to complain that they are still there. */
  active: boolean;
  evidence: Evidence[];
}

export const RECENT = 5 * 60_000;
const COMPLAINT = /create not allowed|already exists|object is being deleted|has finalizers/i;
const CONTROLLER_LIKE = /operator|controller|manager|provider/;
/** Bounds the log reads spent on workloads that nothing but a wildcard, or their name, speaks for. */
const LONG_SHOTS = 20;

export function candidatesFor(view: View, inquiry: Inquiry): Candidate[] {
  const all = allRunners(view).map((runner) => weigh(view, runner, inquiry));
  const plausible = ({ rights, affinity, alike, runner }: Weighed): boolean => {
    if (affinity > 0) return rights.update !== 'none' || !!runner.workload || affinity >= 4;
    // Hundreds of accounts may update a ConfigMap, so on a built-in kind a right alone means nothing.
    if (inquiry.builtIn) return false;
    return (
      rights.update === 'specific' ||
      (!!runner.workload && (rights.watch || rights.reconcile || rights.elsewhere)) ||
      (alike && rights.update === 'wildcard')
    );
  };
  const shortlist = all.filter(plausible);
  // A controller that runs as cluster-admin, or has lost its whole binding, shows only in its log.
  const rank = ({ rights, runner, alike }: Weighed): number =>
    Number(rights.update !== 'none') * 4 +
    Number(alike) * 2 +
    Number(runner.account.namespace === inquiry.namespace) +
    Number(
      !view.memo(`bound|${runner.user}`, () =>
        grantsOf(view, runner.user).some((g) => g.subject === runner.user && !g.binding.namespace),
      ),
    );
  const known = shortlist.some(({ rights }) => rights.update === 'specific');
  const longShots = all
    .filter((weighed) => weighed.runner.workload && !plausible(weighed))
    .filter(
      ({ rights, runner, alike }) =>
        rights.update !== 'none' ||
        (!known && (alike || runner.leases.length > 0 || CONTROLLER_LIKE.test([...runner.aliases].join()))),
    )
    .sort((a, b) => rank(b) - rank(a))
    .slice(0, LONG_SHOTS);
  const standing = { running: 2, down: 1, gone: 0 };
  return [...shortlist, ...longShots]
    .map((weighed) => observe(view, weighed, inquiry))
    .sort(
      (a, b) =>
        Number(a.confined) - Number(b.confined) ||
        b.score - a.score ||
        standing[b.health.state] - standing[a.health.state],
    );
}

type Weighed = Omit<Candidate, 'health' | 'active'>;

/** The signals that cost no request. */
function weigh(view: View, runner: Runner, inquiry: Inquiry): Weighed {
  const { name, manager, entry, type, builtIn } = inquiry;
  const rights = rightsOf(
    view.memo(`grants of|${runner.user}`, () => grantsOf(view, runner.user)),
    inquiry,
  );
  const evidence: Evidence[] = [];
  let affinity = 0;
  const signal = (weight: number, text: string, source: string): void => {
    affinity += weight;
    evidence.push({ text, source });
  };

  const [grant] = rights.through;
  if (grant && rights.update === 'specific') {
    evidence.push({
      text: `ServiceAccount ${qualifiedName(runner.account)} may update ${type.kind} objects.`,
      source: view.label(grant.binding),
    });
  }
  if (entry && isCatalogued(runner, inquiry, rights)) {
    signal(
      6,
      `${describeRunner(view, runner)} matches the controller of this finalizer in ${entry.project}.`,
      'catalog',
    );
  }
  if (manager && isDistinctive(manager) && runner.aliases.has(manager)) {
    signal(4, `The finalizer was added by "${manager}".`, 'managedFields');
  }
  if (rights.finalizerGroup) {
    signal(3, `It manages ${rights.finalizerGroup}, after which the finalizer is named.`, 'RBAC');
  }
  const managerWords =
    manager && isDistinctive(manager)
      ? [...wordsOf(manager)].filter((word) => !name.typeWords.has(word))
      : [];
  const word = sharedWord(new Set([...name.ownWords, ...managerWords]), withoutHome(runner, inquiry));
  // A name alone is the weakest signal, so it counts only beside a right, or where rights cannot be seen.
  if (
    word &&
    (rights.update !== 'none' || rights.watch || view.coverage(Types.clusterRoleBinding) === 'none')
  ) {
    signal(
      2,
      `Its name shares "${word}" with the finalizer${name.ownWords.has(word) ? '' : "'s manager"}.`,
      'names',
    );
  }
  const reporter = reportersOf(view, inquiry).find((by) => runner.aliases.has(by));
  if (reporter && !name.foreign && rights.update !== 'none')
    signal(1, `"${reporter}" reports events on these objects.`, 'events');

  const groupWords = wordsOf(
    type.group.split('.').slice(0, -2).join('.') || type.group,
    type.kind,
    type.kind.toLowerCase(),
  );
  const alike =
    !builtIn &&
    (sharedWord(groupWords, withoutHome(runner, inquiry)) !== undefined ||
      runner.leases.some(
        (lease) =>
          lease.name.endsWith(`.${type.group}`) ||
          (areRelated(lease.name, name.domain) && name.domain === type.group),
      ));
  const typeScore = builtIn
    ? Number(rights.update !== 'none')
    : (rights.update === 'specific' ? 3 : 0) +
      Number(rights.watch) +
      Number(rights.reconcile) * 2 +
      Number(alike) -
      Number(rights.create && !rights.reconcile);
  // On another project's finalizer, being the type's own controller is no argument.
  const score = affinity + (name.foreign && !builtIn ? Math.min(typeScore, 3) : typeScore);
  const watched = (templateOf(runner.workload)?.limits ?? []).filter(
    ({ on, setting }) => on === 'namespace' && /watch/i.test(setting),
  );
  const confined =
    !!inquiry.namespace &&
    ((rights.elsewhere && rights.update === 'none') ||
      (watched.length > 0 && !watched.some(({ values }) => values.includes(inquiry.namespace ?? ''))));
  return { runner, rights, score, affinity, alike, confined, evidence };
}

/** Everything in the objects' own namespace shares its words, so there they tell nothing apart. */
function withoutHome(runner: Runner, { namespace }: Inquiry): ReadonlySet<string> {
  return runner.account.namespace === namespace && !runner.workload
    ? wordsOf(...runner.aliases)
    : runner.words;
}

function reportersOf(view: View, inquiry: Inquiry): string[] {
  return view.memo(`reporters|${inquiry.objects[0]?.uid}`, () =>
    inquiry.objects
      .slice(0, 10)
      .flatMap((object) =>
        statementsOn(view, object).flatMap(({ reporter }) =>
          reporter && isDistinctive(reporter) ? [reporter] : [],
        ),
      ),
  );
}

function isCatalogued(runner: Runner, { entry, objects, finalizer }: Inquiry, rights: Rights): boolean {
  const { workloads = [], labels, containers = [], namespaces = [] } = entry?.controller ?? {};
  const template = templateOf(runner.workload);
  const name = runner.workload?.name ?? runner.account.name;
  if (
    template?.containers.some((container) =>
      containers.some((sidecar) => container.name === sidecar || container.image.includes(sidecar)),
    )
  ) {
    // Every CSI driver has the same sidecars, so the driver's name has to fit too.
    const driver =
      objects[0]?.body?.volume?.driver ??
      objects[0]?.body?.attachment?.driver ??
      finalizer.split('external-attacher/')[1];
    const words = wordsOf(driver);
    words.delete('csi');
    return !driver || sharedWord(words, runner.words) !== undefined;
  }
  // A name as plain as `controller` identifies a project only in its usual namespace.
  const byName = workloads.some(
    (glob) =>
      matchesGlob(glob, name) && (wordsOf(glob).size > 0 || namespaces.includes(runner.account.namespace)),
  );
  const wanted = Object.entries(labels ?? {});
  const byLabels =
    wanted.length > 0 &&
    wanted.every(
      ([key, value]) =>
        matchesGlob(value, template?.labels[key] ?? '\0') && template?.labels[key] !== undefined,
    );
  return byName || (byLabels && (rights.update !== 'none' || rights.watch));
}

/** Adds the signals that take reading its pods and its log. */
function observe(view: View, weighed: Weighed, inquiry: Inquiry): Candidate {
  const { runner, rights } = weighed;
  const health = healthOf(view, runner);
  const logs = logsOf(view, runner);
  const candidate = { ...weighed, health, active: false, evidence: [...weighed.evidence] };
  if (logs.length === 0) return candidate;

  const { group, resource } = inquiry.type;
  const wanted = inquiry.builtIn ? ['update', 'patch'] : ['update', 'patch', 'list', 'watch'];
  const denied = logs.find((line) =>
    denialsIn(line.text).some(
      (denial) =>
        denial.user === runner.user &&
        denial.group === group &&
        denial.resource === resource &&
        wanted.includes(denial.verb) &&
        (!denial.name || inquiry.objects.some((object) => object.name === denial.name)),
    ),
  );
  if (denied && rights.update === 'none') {
    candidate.score += 3;
    candidate.affinity += 3;
    candidate.evidence.push({
      text: `It keeps trying to work on ${inquiry.type.kind} objects.`,
      source: denied.source,
    });
  }
  const line = inquiry.objects
    .flatMap((object) => logsAbout(view, runner, object).filter((about) => isSinceDeletion(about, object)))
    .find(({ text, time }) => view.since(time) < RECENT && !COMPLAINT.test(text));
  if (line && rights.update !== 'none' && health.state === 'running') {
    candidate.active = true;
    candidate.score += 1;
    candidate.evidence.push({
      text: 'Its log names these objects since their deletion.',
      source: line.source,
    });
  }
  return candidate;
}
