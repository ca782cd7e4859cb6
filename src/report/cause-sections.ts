// The sections of one cause, for every format.

import { Command, callsOf } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import {
  type Cause,
  type Evidence,
  IS_NEXT_STEP,
  type Remedy,
  type Report,
  type ReportObject,
  WEIGHT,
} from '../model/report.ts';
import { describeManager } from '../snapshot/managed-by.ts';
import { age, count, label, listOf } from '../text/phrases.ts';
import { deletedAt } from './headline.ts';
import { firstOf, type Item, type Section, section } from './section.ts';

const MAX_MANAGERS = 3;
const MAX_OBJECTS = 20;
const MAX_COMMANDS = 3;

export const causeFacts = ({ confidence, blocks, key }: Cause): string =>
  `Confidence: ${confidence}. Blocks ${count(blocks.length, 'object')}. Key: ${key}.`;

/** Returns a function that gives all the sections of a cause, for a format that does not draw the chain. */
export function fullSectionsIn({ objects, source }: Report): (cause: Cause) => Section[] {
  const byId = new Map(objects.map((object) => [object.id, object]));
  const lookUp = (ids: string[]): ReportObject[] => ids.flatMap((id) => byId.get(id) ?? []);
  const describe = (object: ReportObject): string => {
    const waited = Date.parse(source.observedAt) - deletedAt(object);
    return `${label(object)}${Number.isNaN(waited) ? '' : `, Terminating for ${age(waited)}`}`;
  };
  return (cause) => [
    section('Blocks', firstOf(lookUp(cause.holds).map(describe), MAX_OBJECTS)),
    section('Finalizers', cause.finalizers),
    ...causeSections(cause, lookUp(cause.blocks)),
  ];
}

/** Returns a cause's sections. With `maxFacts`, returns only the deciding evidence and the main fixes. */
export function causeSections(cause: Cause, chain: ReportObject[], maxFacts?: number): Section[] {
  const isShort = maxFacts !== undefined;
  return [
    section('Managed by', managerTexts(cause, chain)),
    evidenceSection(isShort ? decidingEvidence(cause.evidence, maxFacts) : cause.evidence),
    section('Ruled out', isShort ? [] : cause.ruledOut),
    ...fixSections(cause.remedies, isShort),
  ];
}

/** Names each tool that installed the culprit or a part of the chain, with the objects that it installed. */
function managerTexts(cause: Cause, objects: ReportObject[]): string[] {
  const managed = [{ ...cause.subject, managedBy: cause.managedBy }, ...objects].flatMap((object) =>
    object.managedBy ? { name: label(object), manager: describeManager(object.managedBy) } : [],
  );
  const texts = [...groupBy(managed, ({ manager }) => manager)].map(
    ([manager, alike]) => `${manager}: ${listOf([...new Set(alike.map(({ name }) => name))], 2)}`,
  );
  return firstOf(texts, MAX_MANAGERS);
}

/** A quotation is followed by its source. Other evidence names its source in its own text. */
export const evidenceText = ({ text, source }: { text: string; source?: string }): string =>
  source && text.startsWith('"') && text.endsWith('"') ? `${text} (${source})` : text;

export const evidenceSection = (evidence: Evidence[]): Section => section('Why', evidence.map(evidenceText));

function decidingEvidence(evidence: Evidence[], most: number): Evidence[] {
  const rank = (each: Evidence): number => ['decisive', undefined, 'background'].indexOf(each[WEIGHT]);
  const chosen = new Set(evidence.toSorted((a, b) => rank(a) - rank(b)).slice(0, most));
  return evidence.filter((each) => chosen.has(each));
}

/** A fix that retains data, or asks an admin for help, comes before the best fix and does not replace it. */
const isPreliminary = ({ flag, message }: Remedy): boolean => !!(flag || message);

/** Returns a section for each fix. A short report has only the best fix, and the one that `unblock` would apply. */
export function fixSections(remedies: Remedy[], isShort = false): Section[] {
  const best = remedies.find((remedy) => !isPreliminary(remedy));
  const automatic = remedies.find((remedy) => remedy.automatic && !isPreliminary(remedy));
  let isShown = true;
  return remedies.flatMap((remedy) => {
    if (isPreliminary(remedy)) return section('First', [fixItem(remedy, isShort)]);
    const isNext = remedy !== best && remedy[IS_NEXT_STEP];
    isShown = !isShort || remedy === best || remedy === automatic || (!!isNext && isShown);
    const title = remedy === best ? 'Best fix' : isNext ? 'Then' : 'Or';
    return isShown ? section(title, [fixItem(remedy, isShort)]) : [];
  });
}

const isJsonPatch = (command: Command): boolean =>
  callsOf(command).some(({ args }) => args.includes('--type=json'));

function fixItem({ summary, risk, loses, command, message, automatic }: Remedy, isShort: boolean): Item {
  const lines = command?.lines ?? [];
  // `unblock` applies an automatic fix, so its command is only worth the space if it is a single plain one.
  const isHidden = isShort && !!command && (isJsonPatch(command) || (automatic && lines.length > 1));
  const shown = isHidden ? [] : lines.slice(0, isShort ? MAX_COMMANDS : undefined);
  const omitted = automatic ? 0 : lines.length - shown.length;
  return {
    text: risk === 'repair' && !automatic ? summary : `${summary} [${risk}]`,
    notes: [
      ...(loses ? [loses] : []),
      ...(omitted > 0
        ? [`Add --why to see ${count(omitted, shown.length > 0 ? 'more command' : 'command')}.`]
        : []),
    ],
    message,
    command: shown.length > 0 ? new Command(shown) : undefined,
  };
}
