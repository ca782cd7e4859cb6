// A saved plan is an approved footprint in a file. Every later release must be able to read it: docs/contributing.md.

import { z } from 'zod';
import type { Action } from '../actions/action.ts';
import { definitionOf, isFollowUp } from '../actions/action.ts';
import { canonicalJson } from '../model/json.ts';
import { risks } from '../model/risk.ts';
import type { Approval } from '../safety/authorize.ts';
import { propagations } from '../safety/cascade.ts';
import { refOf } from '../snapshot/object-index.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Proposal, Step } from './step.ts';

export const PLAN_FORMAT = 'stuckctl-plan';
export const PLAN_VERSION = 1;

const text = z.string();
const risk = z.enum(risks);

const savedChange = z.object({
  action: text,
  target: z.object({ type: text, namespace: text.optional(), name: text, uid: text }).optional(),
  with: z.record(text, z.unknown()),
});

export const savedPlan = z.object({
  format: z.literal(PLAN_FORMAT),
  version: z.literal(PLAN_VERSION),
  createdAt: text,
  /** Present only in a plan of `delete`. */
  delete: z
    .object({
      cascade: z.enum(propagations),
      includeStranded: z.boolean(),
      /** The objects from -f, so that the plan needs no other file. */
      manifests: z
        .array(
          z.object({
            apiVersion: text,
            kind: text,
            namespace: text.optional(),
            name: text,
            resourcePolicy: text.optional(),
          }),
        )
        .optional(),
    })
    .optional(),
  /** `id` is the UID of the kube-system namespace, if it could be read. */
  cluster: z.object({ id: text.optional(), server: text.optional(), context: text.optional() }),
  scope: z.object({
    targets: z.array(text),
    namespace: text.optional(),
    allNamespaces: z.boolean().optional(),
    /** The default namespace of the context in which the plan was made. */
    defaultNamespace: text.optional(),
    selector: text.optional(),
    release: text.optional(),
    cause: z.array(text).optional(),
  }),
  maxRisk: risk,
  stuckAfterSeconds: z.number().nonnegative(),
  retainVolumes: z.boolean(),
  forceFinalizers: z.array(text),
  steps: z.array(
    z.object({
      summary: text,
      risk,
      loses: text.optional(),
      overrules: z
        .array(
          z.object({
            code: text,
            confidence: text,
            summary: text,
            rule: text.optional(),
            objects: z.array(text),
          }),
        )
        .optional(),
      changes: z.array(savedChange),
      goes: z.array(z.object({ kind: text, namespace: text.optional(), name: text, uid: text })),
      /** The UIDs of the objects through which the step loses data. */
      losses: z.array(text),
      unread: z.array(text),
    }),
  ),
});

export type SavedPlan = z.infer<typeof savedPlan>;
type SavedChange = z.infer<typeof savedChange>;

function savedChangeOf(action: Action): SavedChange {
  const target = 'target' in action ? { ...refOf(action.target), uid: action.target.uid } : undefined;
  const fields = definitionOf(action).identity.map((field) => [field, action[field]]);
  return { action: action.do, target, with: Object.fromEntries(fields) };
}

export function clusterOf({ snapshot, objects }: View): SavedPlan['cluster'] {
  const { server, context } = snapshot.source;
  return { id: objects.get({ type: Types.namespace, name: 'kube-system' })?.uid, server, context };
}

/** Compares addresses only if an id is missing: a tunnel changes them, and a recreated local cluster does not. */
export function isSameCluster(a: SavedPlan['cluster'], b: SavedPlan['cluster']): boolean {
  return a.id && b.id ? a.id === b.id : !!a.server && a.server === b.server;
}

/** Returns the steps that a run would apply. Held-back steps are not part of the approval. */
export function savedStepsOf(view: View, steps: readonly Step[]): SavedPlan['steps'] {
  const byUid = new Map(view.objects.select().map((object) => [object.uid, object]));
  return steps
    .filter(({ heldBack }) => !heldBack)
    .map(({ summary, risk, loses, overrules, changes, actions, approval }) => ({
      ...{ summary, risk, loses, overrules },
      changes: (changes.length > 0 ? changes.map(({ action }) => action) : actions)
        .map(savedChangeOf)
        .filter(firstOfEach(canonicalJson)),
      goes: [...approval.objects].flatMap((uid) => {
        const object = byUid.get(uid);
        return object ? { ...view.nameOf(object), uid } : [];
      }),
      losses: [...approval.losses],
      unread: [...approval.unread],
    }));
}

function firstOfEach<T>(keyFor: (item: T) => string): (item: T) => boolean {
  const seen = new Set<string>();
  return (item) => seen.size < seen.add(keyFor(item)).size;
}

/** The steps of a saved plan, indexed by their changes. */
export class SavedSteps {
  readonly steps: SavedPlan['steps'];
  /** The combined approval of all steps. An operator may delete in one stage an object that was planned for another. */
  readonly whole: Approval;
  readonly #byChange = new Map<string, { index: number; approval: Approval }>();

  constructor({ steps }: SavedPlan) {
    this.steps = steps;
    this.whole = {
      risk: 'data-loss',
      objects: new Set(steps.flatMap(({ goes }) => goes.map(({ uid }) => uid))),
      losses: new Set(steps.flatMap(({ losses }) => losses)),
      unread: steps.flatMap(({ unread }) => unread),
    };
    // Go in reverse, so that the first step wins when a follow-up is in several steps.
    for (const [index, { risk, goes, losses, unread, changes }] of [...steps.entries()].reverse()) {
      const approval = {
        risk,
        objects: new Set(goes.map(({ uid }) => uid)),
        losses: new Set(losses),
        unread,
      };
      for (const change of changes) this.#byChange.set(canonicalJson(change), { index, approval });
    }
  }

  stepWith(action: Action): { index: number; approval: Approval } | undefined {
    return this.#byChange.get(canonicalJson(savedChangeOf(action)));
  }

  /** Returns the proposal without its unsaved follow-ups, or nothing if any other change was not saved. */
  narrow(proposal: Proposal): Proposal[] {
    const changes = proposal.changes.filter(({ action }) => this.stepWith(action));
    const isWhole = proposal.changes.every((change) => isFollowUp(change.action) || changes.includes(change));
    return isWhole && changes.length > 0 ? [{ ...proposal, changes }] : [];
  }
}
