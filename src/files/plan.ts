import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import { UserError } from '../model/errors.ts';
import type { Json } from '../model/json.ts';
import { canonicalJson, recordAt } from '../model/json.ts';
import type { SavedPlan } from '../plan/saved.ts';
import { PLAN_FORMAT, PLAN_VERSION, savedPlan } from '../plan/saved.ts';
import { json } from '../report/formats.ts';
import { writeAtomically } from './atomic-write.ts';
import { describeSystemError } from './system-error.ts';

/** Detects corruption and manual edits. This is not a signature: anyone who can write the file can recompute it. */
const checksumOf = (plan: Json): string => createHash('sha256').update(canonicalJson(plan)).digest('hex');

export async function writePlan(path: string, plan: SavedPlan): Promise<void> {
  try {
    await writeAtomically(path, json({ ...plan, checksum: checksumOf(plan) }), 0o666);
  } catch (error) {
    throw new UserError(`cannot write the plan to ${path}: ${describeSystemError(error)}`);
  }
}

export async function readPlan(path: string): Promise<SavedPlan> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new UserError(`cannot read the plan ${path}: ${describeSystemError(error)}`);
  });
  const saveAgainHint = 'Nothing was changed. Save the plan again with --dry-run --save-plan.';
  let document: unknown;
  try {
    document = JSON.parse(decode(bytes));
  } catch {
    throw new UserError(`the plan ${path} is damaged: it is not valid JSON`, saveAgainHint);
  }
  const { checksum, ...content } = recordAt(document);
  if (content.format !== PLAN_FORMAT)
    throw new UserError(
      `${path} is not a stuckctl plan`,
      'Create a plan with unblock or delete --dry-run --save-plan FILE. The output of -o json is not a plan.',
    );
  if (typeof content.version === 'number' && content.version > PLAN_VERSION)
    throw new UserError(
      `${path} is a plan of format version ${content.version}`,
      'Upgrade stuckctl to apply it.',
    );
  const { data } = savedPlan.safeParse(content);
  if (!data || checksum !== checksumOf(content))
    throw new UserError(`the plan ${path} is damaged, or was edited after it was saved`, saveAgainHint);
  return data;
}
