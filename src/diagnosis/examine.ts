import type { CauseCode } from '../causes/code.ts';
import { namespaceGone } from '../causes/namespace-gone.ts';
import { nodeUnreachable } from '../causes/node-unreachable.ts';
import { staleItself } from '../causes/stale-cache.ts';
import { unknownForControlPlane } from '../causes/unknown.ts';
import { storageWaits } from '../graph/storage.ts';
import { finalizersOf, likenessOf } from '../snapshot/finalizers.ts';
import { placeOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { wantsProof } from './blockers.ts';
import { examineBlockers, examineBuiltIn, isBuiltInFinalizer } from './built-in.ts';
import { ghostFor } from './ghosts.ts';
import { examineKubeletHold } from './kubelet.ts';
import { examineOperator, holdOf } from './operator.ts';
import { type Outcome, pinned } from './outcome.ts';

/** All that holds one terminating object. Each finalizer is judged on its own. */
export function examine(view: View, object: KubeObject): Outcome[] {
  // A pod's deletionTimestamp is the end of its grace period.
  if (view.since(object.deletionTimestamp) < 0) return [];
  const sampled = view.isSample(likenessOf(object), object);
  const stale = staleItself(view, object, sampled && wantsProof(view, object));
  // Nothing else that was read about it can then be trusted.
  if (stale) return [{ pins: pinned([stale], object), waits: [] }];

  const kubelet = examineKubeletHold(view, object, sampled);
  const finalizers = finalizersOf(object).map((finalizer) =>
    examineFinalizer(view, object, finalizer, sampled),
  );
  const gone = namespaceGone(view, object);
  const first = [
    ...(kubelet ? [kubelet] : []),
    ...(gone ? [{ pins: pinned([gone], object), waits: [] }] : []),
  ];
  if (first.length + finalizers.length === 0) {
    view.ask({ ask: 'secondLook', ...placeOf(object) }, sampled);
    return [
      {
        pins: pinned(
          [
            unknownForControlPlane(
              view,
              object,
              'API server',
              'removed an object that has no finalizer',
              [],
              [],
            ),
          ],
          object,
        ),
        waits: [],
      },
    ];
  }
  return first.length > 0
    ? [
        ...first,
        ...finalizers
          .map(definite)
          .map((outcome) => (gone ? without(outcome, ['controller-error']) : outcome)),
      ]
    : finalizers;
}

function examineFinalizer(view: View, object: KubeObject, finalizer: string, sampled: boolean): Outcome {
  const storage = storageWaits(view, object, finalizer);
  if (isBuiltInFinalizer(finalizer)) return examineBuiltIn(view, object, finalizer, storage, sampled);

  const waits = storage ?? [];
  const ghost = storage && waits.length === 0 ? ghostFor(view, object, finalizer) : undefined;
  if (ghost) return { pins: pinned([ghost], object, finalizer), waits };
  const operator = examineOperator(holdOf(view, object, finalizer, sampled));
  const stranded = object.type === Types.attachment ? nodeUnreachable(view, object) : undefined;
  if (stranded)
    return { pins: [...pinned([stranded], object, finalizer), ...definite(operator).pins], waits };
  if (waits.length === 0) return operator;
  // While it waits on others its controller has nothing to do, so only a fault in plain sight counts.
  const faults = without(definite(operator), ['controller-missing', 'controller-error']).pins;
  return { pins: [...examineBlockers(view, object, waits, finalizer), ...faults], waits };
}

function without({ pins, waits }: Outcome, codes: CauseCode[]): Outcome {
  return { pins: pins.filter(({ finding }) => !codes.includes(finding.code)), waits };
}

/** Beside a cause that explains the wait, a guess is only noise. */
export function definite({ pins, waits }: Outcome): Outcome {
  return { pins: pins.filter(({ finding }) => finding.confidence !== 'possible'), waits };
}
