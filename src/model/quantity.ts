const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];

/** Parses a Kubernetes quantity, such as `60Gi` or `1e3`. Returns NaN if it is invalid. */
export function parseQuantity(quantity: string): number {
  const [, digits, suffix = ''] = /^(.*\d)([a-zA-Z]*)$/.exec(quantity) ?? [];
  if (BINARY.includes(suffix)) return Number(digits) * 1024 ** (BINARY.indexOf(suffix) + 1);
  return DECIMAL.includes(suffix) ? Number(digits) * 1000 ** (DECIMAL.indexOf(suffix) - 3) : Number.NaN;
}
