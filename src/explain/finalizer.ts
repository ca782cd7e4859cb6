import type { CatalogEntry, Placement, Release, Setting, Switch } from '../catalog/entry.ts';
import { adviceRisk, releaseRisk, removalRisk } from '../catalog/risk.ts';
import { describeSetting } from '../catalog/setting.ts';
import type { Guide, GuideFix, GuideStep } from '../causes/article.ts';
import { showEvents, showObject } from '../causes/article-steps.ts';
import { risks } from '../model/risk.ts';
import { quote } from '../text/shell.ts';

const RUNS: Record<Placement, string> = {
  'control-plane': 'In the control plane, which a managed cluster does not show.',
  'in-cluster': 'In the cluster.',
  'maybe-outside': 'In the cluster or outside it, so finding no pod proves nothing.',
  outside: 'Outside the cluster, so there is no pod to find.',
  unknown: 'Not known from the name of the finalizer.',
};

/** Their content would stay in etcd, so `unblock` keeps them while any remains, even when forced. */
const NEVER_STRIPPED = ['kubernetes', 'customresourcecleanup.apiextensions.k8s.io'];

function describeSwitch({ setting, onlyIf, unless = [] }: Switch): string {
  const needs = onlyIf ? `, with ${describeSetting(onlyIf)}` : '';
  const overruled = unless.length > 0 ? `, unless it has ${unless.map(describeSetting).join(' or ')}` : '';
  return describeSetting(setting) + needs + overruled;
}

function cleanupFacts({ cleanup }: CatalogEntry): [string, string][] {
  if (!cleanup) return [];
  return [
    ['If it runs', `The cleanup ${cleanup.does} ${cleanup.what}. A step that lets it do so is data-loss.`],
    ...(cleanup.keptBy ?? []).map((each): [string, string] => ['Kept by', describeSwitch(each)]),
  ];
}

function sourcesOf({ sources }: CatalogEntry): string[] {
  return sources?.length === 0
    ? ['None was found, so this entry is unchecked and errs on the side of caution.']
    : (sources ?? []).map(({ repository, path }) => `${repository} ${path}`);
}

/** Label and text, for what the entry knows. */
export function factsOf(entry: CatalogEntry): [string, string][] {
  const { controller, blockers = [], harmless = [] } = entry;
  const labels = Object.entries(controller.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  const facts: [string, string | undefined][] = [
    ['Kinds', entry.kinds?.join(', ')],
    ['Controller', controller.description],
    ['Runs', RUNS[controller.runs]],
    ['Workloads', controller.workloads?.join(', ')],
    ['Pod labels', labels.join(', ')],
    ['Containers', controller.containers?.join(', ')],
    ['Namespaces', controller.namespaces?.join(', ')],
    ['Cleans up', entry.cleansUp],
    ...cleanupFacts(entry),
    ['If stripped', `Loss: ${entry.loss}. ${entry.loses ?? ''}`],
    ...blockers.map(({ setting, contains, except, note }): [string, string] => [
      'Held by',
      `${describeSetting(setting)}${contains ? `, containing ${contains}` : ''}${except ? `, other than ${except.map((key) => key.replace(/.*\//, '')).join(' and ')}` : ''}. ${note} Lifting it lets the cleanup go ahead, which is a data-loss step.`,
    ]),
    ['Not held by', harmless.map(describeSetting).join(', ')],
    ...sourcesOf(entry).map((source): [string, string] => ['Source', source]),
  ];
  return facts.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

function findController({ controller }: CatalogEntry): GuideStep[] {
  if (controller.runs !== 'in-cluster' && controller.runs !== 'maybe-outside') return [];
  const selector = Object.entries(controller.labels ?? {})
    .map(([key, value]) => (value === '*' ? key : `${key}=${value}`))
    .join(',');
  const command = selector
    ? `kubectl get pods -A -l ${quote(selector)}`
    : 'kubectl get deployments,statefulsets,daemonsets -A';
  return [{ text: 'Look for the controller.', commands: [command] }];
}

function commandsToSet(setting: Setting): string[] {
  const object = 'TYPE NAME -n NAMESPACE';
  if ('annotationPrefix' in setting) return [];
  if ('field' in setting) {
    const patch = setting.field
      .split('.')
      .reduceRight<unknown>((value, key) => ({ [key]: value }), setting.value);
    return [`kubectl patch ${object} --type=merge -p ${quote(JSON.stringify(patch))}`];
  }
  const [verb, key] = 'label' in setting ? ['label', setting.label] : ['annotate', setting.annotation];
  return [`kubectl ${verb} ${object} --overwrite ${quote(`${key}=${setting.value ?? 'true'}`)}`];
}

function releaseFix(release: Release): GuideFix {
  const { setting, effect, onlyIf, unless = [] } = release;
  const sentences = [
    `Set ${describeSetting(setting)}.`,
    effect,
    onlyIf && `It works only on an object that has ${describeSetting(onlyIf)}.`,
    unless.length > 0 && `It is overruled by ${unless.map(describeSetting).join(' or ')}.`,
  ];
  return {
    risk: releaseRisk(release),
    text: sentences.filter(Boolean).join(' '),
    commands: commandsToSet(setting),
  };
}

function stripFix(entry: CatalogEntry, finalizer: string): GuideFix {
  const risk = removalRisk(finalizer, entry, entry.kinds ?? []);
  const name = finalizer.endsWith('*') ? 'FINALIZER' : quote(finalizer);
  return {
    risk,
    text: `Remove the finalizer. ${entry.loses ?? 'Its cleanup is skipped.'}`,
    commands: [`stuckctl unblock TYPE/NAME -n NAMESPACE --force-finalizer ${name} --max-risk ${risk}`],
  };
}

/** `finalizer` is the name that was asked about, which a prefix entry does not hold. */
export function guideTo(entry: CatalogEntry, finalizer: string): Guide {
  const fixes: GuideFix[] = [
    {
      risk: 'repair',
      text: entry.cleanup
        ? 'Find out what the controller waits for. Mending that lets the cleanup run, so first see what it would take.'
        : 'Find out what the controller waits for, and mend that, so that its cleanup runs.',
      commands: ['stuckctl diagnose TYPE/NAME -n NAMESPACE'],
    },
    ...(entry.releases ?? []).map(releaseFix),
    ...(entry.advice ? [{ risk: adviceRisk(entry), text: entry.advice }] : []),
    ...(NEVER_STRIPPED.includes(finalizer) ? [] : [stripFix(entry, finalizer)]),
  ];
  return {
    confirm: [
      { text: 'Read the object and its events.', commands: [showObject, showEvents] },
      ...findController(entry),
    ],
    fixes: fixes.sort((a, b) => risks.indexOf(a.risk) - risks.indexOf(b.risk)),
  };
}
