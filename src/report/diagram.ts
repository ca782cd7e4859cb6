import type { Cause, Report, ReportObject } from '../model/report.ts';
import { count, label, qualifiedName } from '../text/phrases.ts';
import { diskName, disksVerdict } from './disks.ts';
import { clipped } from './document-text.ts';
import { fold, type Group } from './folding.ts';
import { verdict } from './overview.ts';

// With these limits, the worst case is within Mermaid's default limits of 500 edges and 50,000 characters.
const MAX_CAUSES = 10;
const MAX_DISKS = 10;
const MAX_LINKS = 100;
const LINE_WIDTH = 56;

export type BoxStyle = ReportObject['state'] | 'cause' | 'note';

/** Every style sets its own fill and text colour, so that it reads on light and dark pages. */
export const palette: Record<BoxStyle, { fill: string; stroke: string }> = {
  stuck: { fill: '#fff3cd', stroke: '#9a6700' },
  progressing: { fill: '#ddf4ff', stroke: '#0969da' },
  live: { fill: '#dafbe1', stroke: '#1a7f37' },
  cause: { fill: '#ffdcd7', stroke: '#cf222e' },
  note: { fill: '#f6f8fa', stroke: '#6e7781' },
};
export const INK = '#1f2328';

export interface Box {
  /** A generated id, which needs no escaping. */
  id: string;
  look: BoxStyle;
  /** The lines are printable, but not escaped for any format. */
  lines: string[];
}

export interface Link {
  from: string;
  to: string;
  label: string;
  inferred: boolean;
}

export interface Diagram {
  boxes: Box[];
  links: Link[];
}

/** Returns the graph that Mermaid and DOT draw: the chains down to their causes, cut to a readable size. */
export function diagram(report: Report): Diagram {
  const drawn = report.causes.slice(0, MAX_CAUSES);
  const groups = fold(report, drawn);
  const boxOf = new Map<string, string>();
  groups.forEach(({ members }, index) => {
    for (const { id } of members) boxOf.set(id, `n${index + 1}`);
  });

  const links = new Map<string, Link>();
  const link = (from: string | undefined, to: string | undefined, label: string, inferred = false): void => {
    if (from && to) links.set(`${from} ${to} ${label}`, { from, to, label, inferred });
  };
  drawn.forEach((cause, index) => {
    for (const id of cause.holds) link(boxOf.get(id), `c${index + 1}`, 'blocked by');
  });
  const causeLinks = links.size;
  const chained = new Set<string>();
  for (const edge of report.edges) {
    const [from, to] = [boxOf.get(edge.from), boxOf.get(edge.to)];
    // Drawn as a loop, a folded chain would look like a cycle.
    if (from && from === to && edge.from !== edge.to) chained.add(from);
    else link(from, to, `${edge.type.replace('-', ' ')}${edge.inferred ? ' (inferred)' : ''}`, edge.inferred);
  }
  const kept = [...links.values()].slice(0, MAX_LINKS);

  const notes = [
    report.causes.length === 0 && verdict(report),
    report.causes.length > 0 && !report.coverage.complete && 'Not everything could be read',
    report.causes.length > drawn.length &&
      `Not drawn: ${count(report.causes.length - drawn.length, 'cause')}`,
    links.size > kept.length && `Not drawn: ${count(links.size - kept.length, 'link')}`,
  ].filter((note) => note !== false);
  const boxes: Box[] = [
    ...groups.map((group, index) => groupBox(`n${index + 1}`, group, chained)),
    ...drawn.map(causeBox),
    ...disksBoxes(report),
    ...(notes.length > 0 ? [{ id: 'note', look: 'note' as const, lines: notes }] : []),
  ];
  return {
    boxes: boxes.map((box) => ({ ...box, lines: box.lines.map((line) => clipped(line, LINE_WIDTH)) })),
    // Links to causes are the last to be dropped, but read best at the end.
    links: [...kept.slice(causeLinks), ...kept.slice(0, causeLinks)],
  };
}

function groupBox(id: string, { members, remainder }: Group, chained: ReadonlySet<string>): Box {
  const [first] = members;
  if (remainder || !first) return { id, look: 'note', lines: [count(members.length, 'other object')] };
  const lines = [
    first.state === 'stuck' ? first.kind : `${first.kind} (${first.state})`,
    qualifiedName(first),
  ];
  if (members.length > 1) {
    const namespaces = new Set(members.map((member) => member.namespace)).size;
    const where = namespaces > 1 ? `, in ${count(namespaces, 'namespace')}` : '';
    lines.push(`and ${count(members.length - 1, 'more', 'more')}${where}`);
  }
  if (chained.has(id)) lines.push('that wait on one another');
  return { id, look: first.state, lines };
}

function causeBox({ code, confidence, subject, finalizers }: Cause, index: number): Box {
  const culprit =
    label(subject).length <= LINE_WIDTH ? [label(subject)] : [subject.kind, qualifiedName(subject)];
  const lines = [`Cause ${index + 1}, ${code} (${confidence})`, ...culprit];
  const [finalizer, ...others] = finalizers;
  if (finalizer) lines.push(`finalizer ${finalizer}${others.length > 0 ? ` and ${others.length} more` : ''}`);
  return { id: `c${index + 1}`, look: 'cause', lines };
}

function disksBoxes({ disksAtRisk }: Report): Box[] {
  if (disksAtRisk.length === 0) return [];
  const names = disksAtRisk.map(diskName);
  const more = names.length > MAX_DISKS ? [`and ${count(names.length - MAX_DISKS, 'more', 'more')}`] : [];
  return [
    {
      id: 'disks',
      look: 'cause',
      lines: [...disksVerdict(disksAtRisk).split('; '), ...names.slice(0, MAX_DISKS), ...more],
    },
  ];
}
