// The range is reserved for benchmarks, and exists only inside the lab's own network namespaces.

/** Where pods reach the API server. */
export const gateway = '198.18.0.1';
export const prefixLength = 16;

export const isPodAddress = (address) => address.startsWith('198.18.');

/** The address of the pod with this number, counted from 0. */
export const podAddress = (number) => `198.18.${1 + Math.floor(number / 250)}.${1 + (number % 250)}`;

/** A restarted container keeps its MAC address, so that its neighbours' ARP entries stay right. */
export const hardwareAddress = (address) =>
  ['02', '00', ...address.split('.').map((byte) => Number(byte).toString(16).padStart(2, '0'))].join(':');
