import { wordsOf } from './keys.ts';
import { type IsName, type Span, spansOf } from './values.ts';

/** Credentials with a recognizable format. They are masked even if they have few random characters. */
const KNOWN_FORMATS = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*/gs,
  /\b((?:[Bb]earer|Basic) )(?=[a-z]{0,40}[A-Z0-9._=-])[\w.~+/=-]{6,}/g,
  /\beyJ[\w-]{8,}(?:\.[\w-]*){0,2}/g,
  /\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk[-_]live[-_]|AIza|ya29\.|hvs\.)[\w-]{10,})/g,
  /(:\/\/\S{1,200}\/(?:token|key|apikey|password)\/)(?=[a-z_-]{0,100}[A-Z\d])[^\s"'\\/]{8,}/g,
  /([?&](?:key|code)=)[^\s"'&\\]+/gi,
  /(\/\/(?:hooks\.slack\.com|discord(?:app)?\.com\/api\/webhooks|[\w-]{1,63}\.webhook\.office\.com)\/)[^\s"'\\]+/g,
  // A quoted manifest or patch, as Go or JSON prints it. The rest may be a Secret's data, under any key.
  /(map\[string\](?:interface ?\{\}|string|\[\]uint8)\{|"(?:data|stringData)\\{0,8}":\s?\{).+/gs,
];

/** A possible token. ARNs and node paths are skipped, because the generated names in them look random. */
const LONG_WORD = /(?:\barn:|(?<![\w/])\/(?:var\/lib|dev)\/)[\w:./@+=~-]+|([\w+/-]{20,}={0,2})/g;
const MIN_RANDOM_LENGTH = 16;
/** A word that precedes an ID that the user may need to look up. */
const ID_LABEL =
  /^(?:u?u?ids?|sha|digest|hash|checksum|commit|revision|container|containerd|cri|docker|sandbox|task|volume|disk|snapshot|bucket|balancer|zone|hostedzone|name)s?$/;

/** In a name such as CreateLaunchTemplateV2, most letters belong to words. In base64, few do. */
function isRandomMixedCase(part: string): boolean {
  if (!/[a-z]/.test(part) || !/.[A-Z]/.test(part)) return false;
  const words = (part.match(/[A-Z]?[a-z]{3,}/g) ?? []).filter((word) => /[aeiouy]/i.test(word));
  const breaks = part.match(/[a-z][A-Z\d]|\d[A-Za-z]/g) ?? [];
  return words.join('').length < part.length * 0.55 && breaks.length >= Math.floor(part.length / 8);
}

function mixedCaseToken(word: string): Span | undefined {
  const parts = [...word.matchAll(/[A-Za-z\d]+/g)].filter(([part]) => isRandomMixedCase(part));
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last || parts.map(([part]) => part).join('').length < MIN_RANDOM_LENGTH) return undefined;
  const slash = word.indexOf('/', last.index);
  return { start: word.lastIndexOf('/', first.index) + 1, end: slash < 0 ? word.length : slash };
}

/** A hex or similar token. If a hyphen or a dot joins it to other words, it is part of a generated name instead. */
const ONE_CASE_TOKEN = /(?<![A-Za-z\d-]|\w\.)(?:[a-z\d]{24,}|[A-Z\d]{24,})(?![A-Za-z\d-]|\.\w)/g;

function oneCaseTokens(text: string, isName: IsName): Span[] {
  const isLabelled = (index: number): boolean =>
    wordsOf(text.slice(Math.max(0, index - 40), index))
      .slice(-2)
      .some((word) => ID_LABEL.test(word));
  const all = [...text.matchAll(ONE_CASE_TOKEN)].filter(([word]) => /(?:\d[a-z].*){2}/i.test(word));
  const ids = new Set(all.filter(({ index }) => isLabelled(index)).map(([word]) => word));
  return all
    .filter(([word]) => !ids.has(word) && !isName(word))
    .map(({ 0: word, index }) => ({ start: index, end: index + word.length }));
}

/** Returns the secrets that have no key in front of them. */
export function tokensIn(text: string, isName: IsName): Span[] {
  const spans = spansOf(KNOWN_FORMATS, text);
  const skipped: Span[] = [];
  for (const { 0: all, 1: word, index } of text.matchAll(LONG_WORD)) {
    const token = word && mixedCaseToken(word);
    if (token) spans.push({ start: index + token.start, end: index + token.end });
    if (!word) skipped.push({ start: index, end: index + all.length });
  }
  const isSkipped = ({ start }: Span): boolean =>
    skipped.some((each) => each.start < start && start < each.end);
  return [...spans, ...oneCaseTokens(text, isName).filter((span) => !isSkipped(span))];
}
