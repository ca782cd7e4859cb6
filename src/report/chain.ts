import { groupBy } from '../model/group-by.ts';
import type { Cause, Edge, Report, ReportObject } from '../model/report.ts';

/** One row of a cause's tree: similar objects at the same place in the chain. */
export interface ChainRow {
  depth: number;
  /** For each level above this row, true if more rows follow at that level. */
  siblingsFollow: boolean[];
  objects: ReportObject[];
  /** The source of the edge to this row, if the edge was inferred. */
  via: string | undefined;
  /** True if the cause blocks these objects directly. */
  isDirect: boolean;
}

/** Returns the chains that end in a cause, top down, with similar objects in one row. Each object appears once. */
export function chainsOf(report: Report): (cause: Cause) => ChainRow[] {
  const objects = new Map(report.objects.map((object) => [object.id, object]));
  const edgesFrom = groupBy(report.edges, (edge) => edge.from);
  return (cause) => {
    const members = new Set([...cause.blocks, ...cause.holds]);
    const direct = new Set(cause.holds);
    const below = (ids: string[]): Edge[] =>
      ids.flatMap((id) => edgesFrom.get(id) ?? []).filter(({ to }) => members.has(to));
    const awaited = new Set(below([...members]).map(({ to }) => to));
    const seen = new Set<string>();
    const fold = (found: { to: string; via?: string }[], above: boolean[] | undefined): ChainRow[] => {
      const fresh = found.filter(({ to }) => !seen.has(to) && seen.add(to));
      const groups = [
        ...groupBy(
          fresh,
          ({ to, via }) =>
            `${objects.get(to)?.kind}|${objects.get(to)?.state === 'live'}|${direct.has(to)}|${via}`,
        ).values(),
      ];
      return groups.map((group, index) => ({
        depth: above ? above.length + 1 : 0,
        siblingsFollow: above ? [...above.slice(0, 20), index < groups.length - 1] : [],
        objects: group.flatMap(({ to }) => objects.get(to) ?? []),
        via: group[0]?.via,
        isDirect: direct.has(group[0]?.to ?? ''),
      }));
    };

    const rows: ChainRow[] = [];
    const descend = (tops: string[]): void => {
      const stack = fold(
        tops.map((to) => ({ to })),
        undefined,
      ).reverse();
      for (let row = stack.pop(); row; row = stack.pop()) {
        rows.push(row);
        const edges = below(row.objects.map(({ id }) => id));
        // Content that is also further down a chain is shown there, where it explains more.
        const deeper = new Set(below(edges.map(({ to }) => to)).map(({ to }) => to));
        const nearest = edges.filter(({ to }) => !deeper.has(to));
        stack.push(...fold(nearest.length > 0 ? nearest : edges, row.siblingsFollow).reverse());
      }
    };
    descend([...members].filter((id) => !awaited.has(id)));
    // A cycle has no top.
    for (const id of members) if (!seen.has(id)) descend([id]);
    return rows;
  };
}
