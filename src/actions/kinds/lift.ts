import type { Setting } from '../../catalog/entry.ts';
import { at } from '../../model/json.ts';
import { mergePatch } from '../command.ts';
import type { EditDefinition } from '../definition.ts';
import { ALREADY_DONE, compareAndSwap, settingPath } from '../patches.ts';

/** Turns off a pause or deletion-protection setting. */
export const lift: EditDefinition<{ setting: Setting; to?: string }> = {
  order: 90,
  undo: 'impossible',
  removes: 'nothing',
  effects: ({ target }) => [{ releases: target }],
  grants: false,
  use: 'any-time',
  identity: ['setting'],
  describe: ({ setting, to }) => `${settingPath(setting).join('.')} -> ${to ?? 'off'}`,
  command: ({ target, setting, to }) =>
    mergePatch(
      target,
      settingPath(setting),
      to ?? ('field' in setting && setting.value === true ? false : null),
    ),
  request({ setting, to }, raw) {
    const value = at(raw, ...settingPath(setting));
    const expected = ('value' in setting ? setting.value : undefined) ?? value;
    if (value === undefined || String(value).toLowerCase() !== String(expected).toLowerCase())
      return ALREADY_DONE;
    // Removing a boolean would let the schema default it back to true.
    return compareAndSwap(raw, settingPath(setting), to ?? (value === true ? false : undefined));
  },
};
