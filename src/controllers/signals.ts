import type { Evidence } from '../diagnosis/report.ts';
import { groupBy } from '../group-by.ts';
import { grantsOf } from '../rbac/grants.ts';
import { qualifiedName } from '../report/phrases.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Inquiry } from './inquiry.ts';
import {
  areRelated,
  CONTROLLER_LIKE,
  isDistinctive,
  matchesGlob,
  OBSERVER,
  sharedWord,
  wordsOf,
} from './likeness.ts';
import { type Rights, rightsOf } from './rights.ts';
import { allRunners, describeRunner, type Runner, templateOf } from './runner.ts';
import { statementsOn } from './statements.ts';

/** A runner, with the signals that it answers for a finalizer. */
export interface Weighed {
  runner: Runner;
  rights: Rights;
  /** All signals, weighed. A lead of two is clear. */
  score: number;
  /** The part of the score that points at this finalizer, and not merely at its type. */
  affinity: number;
  /** Its right comes from a rule that spells out the resource, and not from `*` on the API group. */
  named: boolean;
  /** Its name is like the type's. */
  alike: boolean;
  /** It is confined to other namespaces, by its rights or its settings. */
  confined: boolean;
  evidence: Evidence[];
}

/** The names that every runner is compared with. */
export interface Clues {
  finalizerWords: Set<string>;
  groupWords: Set<string>;
  reporters: string[];
}

export function cluesOf(view: View, inquiry: Inquiry): Clues {
  const { name, manager, type } = inquiry;
  const managerWords =
    manager && isDistinctive(manager)
      ? [...wordsOf(manager)].filter((word) => !name.typeWords.has(word))
      : [];
  const groupWords = wordsOf(
    type.group.split('.').slice(0, -2).join('.') || type.group,
    type.kind,
    type.kind.toLowerCase(),
  );
  const finalizerWords = new Set([...name.ownWords, ...managerWords]);
  return { finalizerWords, groupWords, reporters: reportersOf(view, inquiry) };
}

/** The signals that cost no request. */
export function weigh(view: View, runner: Runner, inquiry: Inquiry, clues: Clues): Weighed {
  const { name, manager, entry, type, builtIn } = inquiry;
  const rights = rightsOf(grantsOf(view, runner.user), inquiry);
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
  const exact = rights.finalizerGroup === name.domain;
  // A finalizer that bears only the company's domain fits every one of that company's operators.
  if (rights.finalizerGroup && (rights.update !== 'none' || (exact && rights.watch))) {
    signal(exact ? 3 : 2, `It manages ${rights.finalizerGroup}, after which the finalizer is named.`, 'RBAC');
  }
  const word = sharedWord(clues.finalizerWords, withoutHome(runner, inquiry));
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
  const reporter = clues.reporters.find((by) => runner.aliases.has(by));
  if (reporter && !name.foreign && rights.update !== 'none')
    signal(1, `"${reporter}" reports events on these objects.`, 'events');

  const alike =
    !builtIn &&
    (sharedWord(clues.groupWords, withoutHome(runner, inquiry)) !== undefined ||
      runner.leases.some(
        (lease) =>
          lease.name.endsWith(`.${type.group}`) ||
          (areRelated(lease.name, name.domain) && name.domain === type.group),
      ));
  const spelled = rights.through.flatMap(({ rules }) => rules.flatMap(({ resources }) => resources));
  const named = spelled.includes(type.resource);
  const reconciles = rights.reconcile && (named || rights.update === 'none');
  // An account with no workload has a Lease only if a controller once ran as it.
  const once = !runner.workload && runner.leases.length > 0;
  const typeScore = builtIn
    ? Number(rights.update !== 'none')
    : (rights.update === 'specific' ? 3 : 0) +
      Number(rights.watch) +
      Number(reconciles) * 2 +
      Number(once) * 2 +
      Number(alike) -
      Number(rights.create && !reconciles);
  // On another project's finalizer, being the type's own controller is no argument.
  const score =
    affinity +
    standingInAccount(view, runner) +
    (name.foreign && !builtIn ? Math.min(typeScore, 3) : typeScore);
  const watched = (templateOf(runner.workload)?.limits ?? []).filter(
    ({ on, setting }) => on === 'namespace' && /watch/i.test(setting),
  );
  const confined =
    !!inquiry.namespace &&
    ((rights.elsewhere && rights.update === 'none') ||
      (watched.length > 0 && !watched.some(({ values }) => values.includes(inquiry.namespace ?? ''))));
  return { runner, rights, score, affinity, named, alike, confined, evidence };
}

/** Workloads that share an account have the same rights, so only their looks tell the controller. */
function standingInAccount(view: View, runner: Runner): number {
  const sharers =
    view.memo('runners by account', () => groupBy(allRunners(view), ({ user }) => user)).get(runner.user) ??
    [];
  const { workload, leases } = runner;
  if (!workload || sharers.length < 2) return 0;
  if (OBSERVER.test(workload.name) || workload.type === Types.cronJob) return -3;
  const looksIt = (each: Runner): boolean =>
    each.leases.length > 0 || CONTROLLER_LIKE.test(each.workload?.name ?? '');
  return !looksIt(runner) && sharers.some(looksIt) ? -2 : Number(leases.length > 0);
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
