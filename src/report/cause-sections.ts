// The sections of one cause, for every format.

import { type Command, callsOf } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import {
  automaticFix,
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
/** Background evidence is shown only to reach this many facts. */
const MIN_FACTS = 2;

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
    section('Blocks', firstOf(lookUp(cause.holds).map(describe), MAX_OBJECTS, 'the JSON report')),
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
  const ranked = evidence
    .filter((each) => each[WEIGHT] !== 'detail')
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, most);
  const chosen = new Set(ranked.filter((each, index) => index < MIN_FACTS || each[WEIGHT] !== 'background'));
  return evidence.filter((each) => chosen.has(each));
}

/** A fix that retains data, or asks an admin for help, comes before the best fix and does not replace it. */
const isPreliminary = ({ flag, message }: Remedy): boolean => !!(flag || message);

/** Returns a section for each fix. A short report has the best fix, and the one that its next command leads to. */
export function fixSections(remedies: Remedy[], isShort = false): Section[] {
  const best = remedies.find((remedy) => !isPreliminary(remedy));
  const automatic = automaticFix(remedies);
  const suggested = automatic?.risk === 'data-loss' ? undefined : automatic;
  let isShown = true;
  let isAlternative = false;
  return remedies.flatMap((remedy) => {
    if (isPreliminary(remedy)) return section('First', [fixItem(remedy, isShort)]);
    const isNext = isShown && remedy !== best && !!remedy[IS_NEXT_STEP];
    isShown = !isShort || remedy === best || remedy === suggested || isNext;
    isAlternative = remedy !== best && (isAlternative || !isNext);
    // After an alternative, "Then" would read as a step that follows the best fix too.
    const title = remedy === best ? 'Best fix' : !isNext ? 'Or' : isAlternative ? 'And' : 'Then';
    return isShown ? section(title, [fixItem(remedy, isShort)]) : [];
  });
}

const hasArgument = (command: Command, word: string): boolean =>
  callsOf(command).some(({ args }) => args.includes(word));

/** A short report prints all of a fix's commands or none, because half of them would not work. */
function isTooLong(command: Command, isLeftToUnblock: boolean): boolean {
  return isLeftToUnblock
    ? command.lines.length > 1 || hasArgument(command, '-p')
    : command.lines.length > MAX_COMMANDS || hasArgument(command, '--type=json');
}

function fixItem(
  { summary, risk, loses, command, message, automatic, flag }: Remedy,
  isShort: boolean,
): Item {
  // `unblock` runs an automatic fix, unless it needs a flag that the user may not give.
  const isLeftToUnblock = automatic && !flag;
  const isHidden = isShort && !!command && isTooLong(command, isLeftToUnblock);
  return {
    text: risk === 'repair' && !automatic ? summary : `${summary} [${risk}]`,
    notes: [
      ...(loses ? [loses] : []),
      ...(isHidden && !isLeftToUnblock ? ['Add --why to see the commands.'] : []),
    ],
    message,
    command: isHidden ? undefined : command,
  };
}
