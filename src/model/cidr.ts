import ipaddr from 'ipaddr.js';

/** Returns true if the address is in the CIDR. Returns false if either is invalid, or their IP families differ. */
export function isInRange(address: string, cidr: string): boolean {
  if (!ipaddr.isValid(address) || !ipaddr.isValidCIDR(cidr)) return false;
  const [parsed, range] = [ipaddr.parse(address), ipaddr.parseCIDR(cidr)];
  return parsed.kind() === range[0].kind() && parsed.match(range);
}
