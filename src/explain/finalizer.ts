import type { CatalogEntry, Placement, ReleaseSwitch, Setting, Switch } from '../catalog/entry.ts';
import { adviceRisk, releaseRisk, removalRisk } from '../catalog/risk.ts';
import { describeSetting } from '../catalog/setting.ts';
import type { Guide, GuideFix, GuideStep } from '../causes/article.ts';
import { showEvents, showObject } from '../causes/article-steps.ts';
import { risks } from '../model/risk.ts';
import { quote } from '../text/shell.ts';

const PLACEMENT_TEXT: Record<Placement, string> = {
  'control-plane': 'In the control plane, which is not visible in a managed cluster.',
  'in-cluster': 'In the cluster.',
  'maybe-outside': 'Inside or outside the cluster, so it may be running without a pod.',
  outside: 'Outside the cluster, so it has no pod.',
  unknown: 'Unknown. The finalizer name does not show where.',
};

/** `unblock` never removes these finalizers while content remains, even when forced: it would stay in etcd. */
const NEVER_REMOVED = ['kubernetes', 'customresourcecleanup.apiextensions.k8s.io'];

function describeSwitch({ setting, onlyIf, unless = [] }: Switch): string {
  const onlyIfClause = onlyIf ? `, with ${describeSetting(onlyIf)}` : '';
  const unlessClause =
    unless.length > 0 ? `, unless the object has ${unless.map(describeSetting).join(' or ')}` : '';
  return describeSetting(setting) + onlyIfClause + unlessClause;
}

function cleanupFacts({ cleanup }: CatalogEntry): [string, string][] {
  if (!cleanup) return [];
  return [
    ['If it runs', `The cleanup ${cleanup.does} ${cleanup.what}. A step that lets it run is data-loss.`],
    ...(cleanup.keptBy ?? []).map((each): [string, string] => ['Kept by', describeSwitch(each)]),
  ];
}

function sourcesOf({ sources }: CatalogEntry): string[] {
  return sources?.length === 0
    ? ['None was found. This entry is unverified, so it assumes the worst.']
    : (sources ?? []).map(({ repository, path }) => `${repository} ${path}`);
}

/** Returns a label and a text for each fact in the entry. */
export function entryFacts(entry: CatalogEntry): [string, string][] {
  const { controller, blockers = [], harmless = [] } = entry;
  const labels = Object.entries(controller.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  const facts: [string, string | undefined][] = [
    ['Kinds', entry.kinds?.join(', ')],
    ['Controller', controller.description],
    ['Runs', PLACEMENT_TEXT[controller.runs]],
    ['Workloads', controller.workloads?.join(', ')],
    ['Pod labels', labels.join(', ')],
    ['Containers', controller.containers?.join(', ')],
    ['Namespaces', controller.namespaces?.join(', ')],
    ['Cleans up', entry.cleansUp],
    ...cleanupFacts(entry),
    ['If removed', `Loss: ${entry.loss}. ${entry.loses ?? ''}`],
    ...blockers.map(({ setting, contains, except, note }): [string, string] => [
      'Blocked by',
      `${describeSetting(setting)}${contains ? `, containing ${contains}` : ''}${except ? `, other than ${except.map((key) => key.replace(/.*\//, '')).join(' and ')}` : ''}. ${note} Removing this setting lets the cleanup run, and is a data-loss step.`,
    ]),
    ['Not blockers', harmless.map(describeSetting).join(', ')],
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

function switchFix(release: ReleaseSwitch): GuideFix {
  const { setting, effect, onlyIf, unless = [] } = release;
  const sentences = [
    `Set ${describeSetting(setting)}.`,
    effect,
    onlyIf && `This works only if the object has ${describeSetting(onlyIf)}.`,
    unless.length > 0 && `This has no effect if the object has ${unless.map(describeSetting).join(' or ')}.`,
  ];
  return {
    risk: releaseRisk(release),
    text: sentences.filter(Boolean).join(' '),
    commands: commandsToSet(setting),
  };
}

function removeFinalizerFix(entry: CatalogEntry, finalizer: string): GuideFix {
  const risk = removalRisk(finalizer, entry, entry.kinds ?? []);
  const name = finalizer.endsWith('*') ? 'FINALIZER' : quote(finalizer);
  return {
    risk,
    text: `Remove the finalizer. ${entry.loses ?? 'Its cleanup is skipped.'}`,
    commands: [`stuckctl unblock TYPE/NAME -n NAMESPACE --force-finalizer ${name} --max-risk ${risk}`],
  };
}

/** Returns the steps to confirm and fix a stuck finalizer. `finalizer` is its full name, which a prefix entry lacks. */
export function finalizerGuide(entry: CatalogEntry, finalizer: string): Guide {
  const fixes: GuideFix[] = [
    {
      risk: 'repair',
      text: entry.cleanup
        ? 'Find out what blocks the controller. Fixing that starts the cleanup, so first check what it would delete.'
        : 'Find out what blocks the controller and fix it, so that the cleanup runs.',
      commands: ['stuckctl diagnose TYPE/NAME -n NAMESPACE'],
    },
    ...(entry.releases ?? []).map(switchFix),
    ...(entry.advice ? [{ risk: adviceRisk(entry), text: entry.advice }] : []),
    ...(NEVER_REMOVED.includes(finalizer) ? [] : [removeFinalizerFix(entry, finalizer)]),
  ];
  return {
    confirm: [
      { text: 'Read the object and its events.', commands: [showObject, showEvents] },
      ...findController(entry),
    ],
    fixes: fixes.sort((a, b) => risks.indexOf(a.risk) - risks.indexOf(b.risk)),
  };
}
