import type { Report } from '../model/report.ts';
import { diagram, INK, palette } from './diagram.ts';

/** Prints the graph for Graphviz. */
export function dot(report: Report): string {
  const { boxes, links } = diagram(report);
  return [
    'digraph stuck {',
    `  node [shape=box, fontname="Helvetica", fontsize=11, fontcolor="${INK}", margin="0.18,0.08"];`,
    `  edge [fontname="Helvetica", fontsize=10, color="${palette.note.stroke}"];`,
    ...boxes.map(({ id, look, lines }) => {
      const { fill, stroke } = palette[look];
      const style = look === 'cause' ? 'filled,rounded,bold' : 'filled';
      const text = lines.map(escaped).join('\\n');
      return `  ${id} [label="${text}", style="${style}", fillcolor="${fill}", color="${stroke}"];`;
    }),
    ...links.map(
      ({ from, to, label, inferred }) =>
        `  ${from} -> ${to} [label=" ${escaped(label)} "${inferred ? ', style=dashed' : ''}];`,
    ),
    '}\n',
  ].join('\n');
}

/** Graphviz expands backslash sequences such as \N in a label, and HTML entities too. */
function escaped(text: string): string {
  return text.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;');
}
