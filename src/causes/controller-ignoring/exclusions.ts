import type { Candidate } from '../../attribution/candidates.ts';
import { areRelatedDomains, sharedWord } from '../../attribution/names.ts';
import { type Principal, principalsOf } from '../../attribution/principals.ts';
import { groupBy } from '../../model/group-by.ts';
import type { Confidence, Evidence } from '../../model/report.ts';
import { templateOf } from '../../snapshot/facts.ts';
import { domainOf } from '../../snapshot/finalizers.ts';
import type { Limit } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { storageWaits } from '../../snapshot/storage.ts';
import { count, listOf } from '../../text/phrases.ts';
import { nameOfController } from '../controller.ts';
import type { PendingFinalizer } from '../subjects.ts';

/** Why a running controller ignores an object. */
export interface Exclusion {
  what: string;
  confidence: Confidence;
  evidence: Evidence;
  advice: string;
}

export function outOfScope(
  pending: PendingFinalizer,
  { principal, health }: Candidate,
): Exclusion | undefined {
  const { view } = pending;
  // An operator often runs once per namespace or class, under one ServiceAccount.
  const limitsByWorkload = principalsOf(view, principal.user).map((other) =>
    (templateOf(other.workload ?? health.pods[0])?.limits ?? [])
      .filter((limit) => !isOwnNamespace(limit, principal))
      .flatMap((limit) => {
        const value = valueLimitedBy(pending, limit);
        return value ? { ...limit, value } : [];
      }),
  );
  for (const on of ['namespace', 'class'] as const) {
    const relevant = limitsByWorkload.map((limits) => limits.filter((limit) => limit.on === on));
    const limit = relevant[0]?.[0];
    const covered = relevant.some(
      (limits) => limits.length === 0 || limits.some(({ values, value }) => values.includes(value)),
    );
    if (!limit || covered) continue;
    const { value } = limit;
    const setting = limit.setting.includes('=') ? limit.setting : `${limit.setting}=${limit.values.join()}`;
    // A bare --namespace is ambiguous, unless that namespace also has objects of this type.
    const isLimit =
      on === 'class' ||
      limit.values.some((each) => view.objects.select(pending.object.type, each).length > 0);
    return {
      what: `${on} ${value}`,
      confidence: /watch/i.test(limit.setting) ? 'confirmed' : isLimit ? 'likely' : 'possible',
      evidence: {
        text: `The controller runs with ${setting}, but the object's ${on} is ${value}.`,
        source: nameOfController(pending),
      },
      advice: `Configure a controller to handle ${on} ${value} until the object is deleted.`,
    };
  }
  return undefined;
}

/** Returns the object's value for a limit. `--ingress-class` matches `ingressClassName`, not `storageClassName`. */
function valueLimitedBy({ view, object }: PendingFinalizer, { on, setting }: Limit): string | undefined {
  if (on === 'namespace') return object.namespace;
  const kind = splitWords(view.nameOf(object).kind);
  // Ignore words before "class" that only name the object's own kind or its controller.
  const meaningOf = (name: string): string | undefined => {
    const words = splitWords(name);
    const before = words.slice(0, words.lastIndexOf('class'));
    if (!words.includes('class') || words.length - before.length > (words.at(-1) === 'name' ? 2 : 1))
      return undefined;
    return before
      .filter((word) => !kind.includes(word) && !/^(watch|controller|operator)$/.test(word))
      .join();
  };
  // An environment variable may start with the program's name.
  const meaning = meaningOf(setting.replace(/^\w+_(?=[A-Z]+_CLASS)/, ''));
  // A flag named after a built-in class configures the objects that the controller creates. It is not a filter.
  if (meaning === undefined || (meaning !== '' && /^(storage|priority|runtime)$/.test(meaning)))
    return undefined;
  const fields = [
    ...Object.entries(object.body?.switches ?? {}).map(
      ([path, value]) => [path.replace(/^spec\./, ''), value] as const,
    ),
    ...Object.entries({ ...object.labels, ...object.annotations }).map(
      ([key, value]) => [key.replace(/.*\//, ''), value] as const,
    ),
  ];
  const field = fields.find(([name]) => meaningOf(name) === meaning);
  return field && String(field[1]);
}

function splitWords(name: string): string[] {
  return name
    .replace(/([a-z0-9])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
}

/** `--namespace` set to the controller's own namespace usually says only where it stores its own objects. */
function isOwnNamespace({ on, setting, values }: Limit, { account }: Principal): boolean {
  return on === 'namespace' && !/watch/i.test(setting) && values.join() === account.namespace;
}

/** Detects a finalizer that an upgrade dropped or renamed: new objects do not get it, and nothing removes it. */
export function retiredFinalizer(pending: PendingFinalizer, { health }: Candidate): Exclusion | undefined {
  const { view, object, finalizer } = pending;
  // A storage finalizer is present only while the object is in use, so newer objects may rightly lack it.
  if (storageWaits(view, object, finalizer)) return undefined;
  const { newer, older } = view.memo(`without|${object.type}|${finalizer}`, () => {
    const all = view.objects.select(object.type);
    const age = ({ createdAt }: KubeObject): number => view.since(createdAt);
    const hasFinalizer = ({ finalizers }: KubeObject): boolean => !!finalizers?.includes(finalizer);
    const newestWithFinalizer = all
      .filter(hasFinalizer)
      .reduce((least, each) => Math.min(least, age(each)), Infinity);
    const lacking = all.filter((each) => !hasFinalizer(each) && !each.deletionTimestamp);
    const byAge = groupBy(lacking, (each) => age(each) < newestWithFinalizer);
    return { newer: byAge.get(true) ?? [], older: byAge.get(false) ?? [] };
  });
  const isRelatedFinalizer = (name: string): boolean =>
    areRelatedDomains(domainOf(name), domainOf(finalizer)) ||
    sharedWord(domainOf(name), domainOf(finalizer)) !== undefined;
  // Objects created in the same second cannot be ordered, but a renamed finalizer is enough evidence.
  const renamed = [
    ...new Set([...newer, ...older].flatMap(({ finalizers = [] }) => finalizers.filter(isRelatedFinalizer))),
  ];
  if (renamed.some((name) => object.finalizers?.includes(name))) return undefined;
  const isOnLiveObject = view.memo(`carried live|${object.type}|${finalizer}`, () =>
    view.objects
      .select(object.type)
      .some((each) => !each.deletionTimestamp && each.finalizers?.includes(finalizer)),
  );
  const replaced = renamed.length > 0 && (newer.length > 0 || !isOnLiveObject);
  // An optional finalizer is missing from older objects too, and disappears without a controller rollout.
  const rolledOut = health.pods.every(
    ({ createdAt }) => view.since(createdAt) < view.since(object.createdAt),
  );
  const dropped =
    pending.attribution.inquiry.native &&
    (rolledOut ? newer.length > 0 : newer.length > 1 && older.length === 0);
  if (!replaced && !dropped) return undefined;
  const { kind } = view.nameOf(object);
  return {
    what: `the finalizer ${finalizer}, which looks retired`,
    confidence: 'possible',
    evidence: {
      text: replaced
        ? `Newer ${kind} objects have ${listOf(renamed)} instead.`
        : `The finalizer is missing from ${count(newer.length, `newer ${kind}`, `newer ${kind} objects`)}.${rolledOut ? ' The controller was rolled out after this object was created.' : ''}`,
      source: object.type,
    },
    advice: "Check the controller's release notes for the retired finalizer and its cleanup.",
  };
}
