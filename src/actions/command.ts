import { type Command, invoke, type ShellWord } from '../model/command.ts';
import type { Propagation } from '../safety/cascade.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import { isBuiltInGroup, splitTypeKey } from '../snapshot/types.ts';
import type { Target } from './definition.ts';
import type { PatchOp } from './patches.ts';

/** Returns kubectl's arguments for an object. `TYPE/NAME` is one word, so that no name can be parsed as a flag. */
export function objectArgs(ref: ObjectRef & Partial<Target>): string[] {
  const { resource, group } = splitTypeKey(ref.type);
  const type = ref.pinned
    ? `${resource}.${ref.version}.${group}`
    : isBuiltInGroup(group)
      ? resource
      : ref.type;
  return [`${type}/${ref.name}`, ...(ref.namespace ? ['-n', ref.namespace] : [])];
}

export function kubectl(verb: string, ref: ObjectRef, ...rest: (ShellWord | undefined)[]): Command {
  return invoke('kubectl', ...verb.split(' '), ...objectArgs(ref), ...rest);
}

export const podLogs = (pod: ObjectRef): Command => kubectl('logs', pod, '--all-containers', '--tail=200');

export function jsonPatch(target: Target, patch: PatchOp[]): Command {
  return kubectl('patch', target, '--type=json', '-p', JSON.stringify(patch));
}

export function mergePatch(ref: ObjectRef, path: string[], value: unknown): Command {
  const nested = path.reduceRight((inner, key) => ({ [key]: inner }), value);
  return kubectl('patch', ref, '--type=merge', '-p', JSON.stringify(nested));
}

export const cascadeFlag = (propagation: Propagation): string | undefined =>
  propagation === 'background' ? undefined : `--cascade=${propagation}`;
