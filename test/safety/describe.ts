import { modelOf } from './worlds.ts';

const lineOf = ({
  uid,
  group,
  deleted,
  finalizers,
  owners,
  waits = [],
  manager,
  claim,
  node,
  volume,
  snapshot,
  ...rest
}) =>
  [
    ...[uid, group, deleted && 'TERMINATING', finalizers.join()],
    ...owners.map(({ of, blocks }) => `owner=${of.uid}${blocks ? '(blocks)' : ''}`),
    ...waits.map(({ on, by, bearer }) => `waits=${on.uid}(${by} on ${bearer.name})`),
    ...Object.entries({ manager, claim, node }).map(([key, value]) => value && `${key}=${value.uid}`),
    ...Object.entries(rest).map(([key, value]) => (value === true ? key : key === 'policy' && value)),
  ]
    .filter(Boolean)
    .join(' ');

/** Describes a generated cluster after its controllers have run, for the message of a failed property. */
export function describeWorld(given) {
  const model = modelOf(given);
  return [
    `scope: ${given.scope ?? 'all namespaces'}`,
    `gone: ${['worker', 'a', 'b', 'c'].filter((name) => model.where((each) => each.name === name).length === 0)}`,
    ...model.where(({ name }) => !/^member-(?!0000)/.test(name)).map(lineOf),
    ...model.operators.map(({ finalizers, groups, ...operator }) => JSON.stringify(operator)),
  ].join('\n');
}
