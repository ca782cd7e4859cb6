const MAX_MATCHES = 5;

/** Bounds the quadratic comparison. No valid finalizer name is this long. */
const MAX_LENGTH = 320;

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const substitute = (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1);
      next.push(Math.min(substitute, (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** Returns the names that contain the word or are a few typos away from it, nearest first. */
export function nearMatches(word: string, names: readonly string[]): string[] {
  const wanted = word.slice(0, MAX_LENGTH).toLowerCase();
  const tolerance = Math.min(3, Math.ceil(wanted.length / 4));
  return [...new Set(names)]
    .map((name) => ({ name, distance: editDistance(wanted, name.toLowerCase()) }))
    .filter(({ name, distance }) => distance <= tolerance || name.toLowerCase().includes(wanted))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MAX_MATCHES)
    .map(({ name }) => name);
}
