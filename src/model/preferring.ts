/** Returns a comparator. The first predicate that differs for two items decides, and the item that passes is first. */
export function preferring<T>(...predicates: ((item: T) => boolean)[]): (a: T, b: T) => number {
  return (a, b) => {
    const deciding = predicates.find((predicate) => predicate(a) !== predicate(b));
    if (!deciding) return 0;
    return deciding(a) ? -1 : 1;
  };
}
