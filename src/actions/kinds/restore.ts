import { stringifyExact } from '../../model/exact-json.ts';
import { at, type Json, recordsAt } from '../../model/json.ts';
import { kubectl } from '../command.ts';
import type { EditDefinition, RescueData } from '../definition.ts';
import { ALREADY_DONE, type PreparedWrite, patch, testResourceVersion } from '../patches.ts';
import { RESCUED_FROM, rescueDataOf } from '../rescued-from.ts';

const managersOf = (raw: unknown): Json[] => recordsAt(raw, 'metadata', 'managedFields');
const keyOf = ({ manager, operation, subresource }: Json): string => `${manager}|${operation}|${subresource}`;

/** Restores the status. An operator finds its external resources through it, and would otherwise recreate them. */
function status(raw: unknown, { manifest }: RescueData): PreparedWrite {
  const value = manifest.status;
  const written = managersOf(raw).some(({ subresource }) => subresource === 'status');
  if (!value || written || stringifyExact(at(raw, 'status')) === stringifyExact(value)) return ALREADY_DONE;
  return {
    ...patch(raw, [testResourceVersion(raw), { op: 'add', path: '/status', value }]),
    subresource: 'status',
    unredacted: true,
  };
}

/** Restores managedFields. Otherwise stuckctl owns every field, and Helm's or Flux's next apply conflicts. */
function managers(raw: unknown, { saved }: RescueData): PreparedWrite {
  const isCreator = (entry: Json): boolean =>
    !!at(entry, 'fieldsV1', 'f:metadata', 'f:annotations', `f:${RESCUED_FROM}`);
  const [before, now] = [managersOf(saved).filter((entry) => !isCreator(entry)), managersOf(raw)];
  const creator = now.find(isCreator);
  if (!creator || before.length === 0) return ALREADY_DONE;
  const known = new Set(before.map(keyOf));
  const since = now.filter((entry) => entry.manager !== creator.manager && !known.has(keyOf(entry)));
  const value = [...before, ...since];
  return {
    ...patch(raw, [testResourceVersion(raw), { op: 'add', path: '/metadata/managedFields', value }]),
    unredacted: true,
  };
}

const PARTS = { status, managedFields: managers };

/** Restores the parts of a recreated object that the API server ignores in a create request. */
export const restore: EditDefinition<{ part: keyof typeof PARTS }> = {
  order: 126,
  undo: 'by-hand',
  removes: 'nothing',
  effects: () => [],
  grants: false,
  use: 'once-stuck',
  byName: true,
  identity: ['part'],
  describe: ({ part }) => `restore its ${part}`,
  command: ({ target, part }) =>
    kubectl('edit', target, part === 'status' ? '--subresource=status' : '--show-managed-fields'),
  request({ part }, raw, context) {
    const rescueData = rescueDataOf(context);
    return rescueData.uid && at(raw, 'metadata', 'uid') === rescueData.uid
      ? PARTS[part](raw, rescueData)
      : { skip: 'the object was not recreated' };
  },
};
