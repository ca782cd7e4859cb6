/**
 * Returns the strongly connected components that contain a cycle (Tarjan). Uses an explicit stack, because an owner
 * chain can be deeper than the call stack.
 */
export function findCycles<T>(nodes: Iterable<T>, next: (node: T) => T[]): T[][] {
  const marks = new Map<T, { order: number; low: number; open: boolean }>();
  const open: T[] = [];
  const cycles: T[][] = [];
  const enter = (node: T): { node: T; rest: T[]; mark: { order: number; low: number }; loops: boolean } => {
    const mark = { order: marks.size, low: marks.size, open: true };
    marks.set(node, mark);
    open.push(node);
    const rest = [...next(node)];
    return { node, rest, mark, loops: rest.includes(node) };
  };
  for (const start of nodes) {
    const path = marks.has(start) ? [] : [enter(start)];
    for (let frame = path.at(-1); frame; frame = path.at(-1)) {
      const other = frame.rest.pop();
      if (other !== undefined) {
        const mark = marks.get(other);
        if (!mark) path.push(enter(other));
        else if (mark.open) frame.mark.low = Math.min(frame.mark.low, mark.order);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.mark.low = Math.min(parent.mark.low, frame.mark.low);
      if (frame.mark.low !== frame.mark.order) continue;
      const component = open.splice(open.lastIndexOf(frame.node));
      for (const member of component) marks.set(member, { order: 0, low: 0, open: false });
      if (component.length > 1 || frame.loops) cycles.push(component);
    }
  }
  return cycles;
}

/** Returns a predicate that is true if two nodes are on the same cycle. */
export function onOneCycle<T>(nodes: Iterable<T>, next: (node: T) => T[]): (a: T, b: T) => boolean {
  const cycleOf = new Map(
    findCycles(nodes, next).flatMap((members) => members.map((member) => [member, members] as const)),
  );
  return (a, b) => cycleOf.has(a) && cycleOf.get(a) === cycleOf.get(b);
}

/** Returns `starts` and every node that is reachable from them, nearest first. */
export function reachable<T>(starts: Iterable<T>, next: (node: T) => Iterable<T>): Set<T> {
  const seen = new Set(starts);
  // A Set's iterator also visits the nodes that are added during the loop.
  for (const node of seen) for (const other of next(node)) seen.add(other);
  return seen;
}
