/** Returns a comparator. The first predicate that differs for two items decides, and the item that passes is first. */
export function preferring<T>(...questions: ((item: T) => boolean)[]): (a: T, b: T) => number {
  return (a, b) => {
    const telling = questions.find((question) => question(a) !== question(b));
    if (!telling) return 0;
    return telling(a) ? -1 : 1;
  };
}
