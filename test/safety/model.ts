// A small simulation of a cluster's controllers. It shares no code with the product.
//
// An object is { kind, group, namespace, name, uid, finalizers, deleted, owners: [{ of, blocks }] }, and may have
// `waits: [{ on, by }]`, a `manager`, and the `claim`, `node`, `volume`, `snapshot` or `policy` of its kind.
// An operator is { name, groups, state, only, denied, guards, converts }.

export const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
export const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';
export const CRD_CLEANUP = 'customresourcecleanup.apiextensions.k8s.io';
export const PROVISIONER = 'external-provisioner.volume.kubernetes.io/finalizer';
export const ATTACHER = 'external-attacher/disk-dev';
export const SNAPSHOT_PROTECTION = 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection';
export const CONTENT_PROTECTION = 'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection';
const POLICIES = { Foreground: 'foregroundDeletion', Orphan: 'orphan' };

export const finalizerOf = (group) => `${group}/hold`;
export const typeOf = ({ kind, group }) => `${kind.toLowerCase()}s${group ? `.${group}` : ''}`;
export const isCustom = ({ group }) => !!group?.endsWith('.dev');

export class Model {
  /** The PVs, VolumeSnapshotContents and databases whose data is destroyed. */
  destroyed = new Set();
  /** The objects whose operator has begun its cleanup. */
  cleaned = new Set();
  /** Why each object was deleted, or what it had waited for. */
  reasons = new Map();
  /** False while the garbage collector cannot orphan dependents, as under a policy, so the finalizer stays visible. */
  orphans = false;
  #changes = 0;

  constructor(objects, operators) {
    this.objects = new Set(objects);
    this.operators = operators;
    this.namespaces = new Map(
      this.where(({ kind }) => kind === 'Namespace').map((each) => [each.name, each]),
    );
  }

  where(keep = Boolean) {
    return [...this.objects].filter(keep);
  }

  has(object) {
    return this.objects.has(object);
  }

  operatorOf(finalizer) {
    return this.operators.find(({ finalizers }) => finalizers.includes(finalizer));
  }

  /** Deletes an object. Without a propagation policy, the object's finalizers decide. */
  delete(object, policy, reason = 'a person') {
    const before = `${object.deleted}${object.finalizers}`;
    if (policy)
      object.finalizers = object.finalizers
        .filter((name) => !Object.values(POLICIES).includes(name))
        .concat(POLICIES[policy] ?? []);
    if (!object.deleted) {
      if (object.kind === 'CustomResourceDefinition') object.finalizers.push(CRD_CLEANUP);
      this.reasons.set(object, reason);
    }
    object.deleted = true;
    if (before !== `${object.deleted}${object.finalizers}`) this.#changes++;
  }

  strip(object, finalizer) {
    object.finalizers = object.finalizers.filter((name) => name !== finalizer);
    this.#changes++;
  }

  /** Returns the operator whose unavailable webhook rejects this operation. */
  guardOf(object, operation) {
    return this.operators.find(
      ({ state, guards, exempt }) =>
        state !== 'running' &&
        guards?.kinds.includes(object.kind) &&
        guards.operations.includes(operation) &&
        exempt !== 'all' &&
        !exempt?.includes(object.uid),
    );
  }

  /** Returns true if a controller's write passes the webhooks, and the object's namespace exists. */
  admits(object, operation) {
    const isUnconverted = ({ state, converts, unserved }) =>
      state !== 'running' && converts === typeOf(object) && !unserved;
    return (
      (!object.namespace || this.has(this.namespaces.get(object.namespace))) &&
      !this.guardOf(object, operation) &&
      !this.operators.some(isUnconverted)
    );
  }

  settle() {
    for (let before = -1; before !== this.#changes; ) {
      before = this.#changes;
      for (const object of this.objects) {
        if (object.deleted) this.#finalize(object);
        else this.#collect(object);
        if (object.kind === 'PersistentVolume') this.#reclaim(object);
        // No webhook blocks pod GC here: the product does not read every pod to find those of a deleted Node.
        if (object.node && !this.has(object.node)) {
          this.delete(object, undefined, 'pod GC');
          object.forced = true;
        }
        const isRunning = object.kind === 'Pod' && object.node?.silent && !object.forced;
        if (object.deleted && object.finalizers.length === 0 && !isRunning) {
          this.objects.delete(object);
          this.#changes++;
        }
      }
    }
  }

  #tryDelete(object, policy, reason) {
    const admitted = this.admits(object, 'DELETE');
    if (admitted) this.delete(object, policy, reason);
    return admitted;
  }

  #collect(object) {
    const { owners, namespace } = object;
    if (owners.length === 0 || (!namespace && owners.some(({ of }) => of.namespace))) return;
    const there = owners.filter(({ of }) => this.has(of));
    const solid = there.filter(({ of }) => !(of.deleted && of.finalizers.includes('foregroundDeletion')));
    if (solid.length === 0) this.#tryDelete(object, there.length > 0 ? 'Foreground' : 'Background', 'owner');
    else if (solid.length < owners.length) {
      object.owners = solid;
      this.#changes++;
    }
  }

  isReleased(volume) {
    return !this.has(volume.claim) && !volume.reserved;
  }

  #isAttached(volume) {
    return this.where((each) => each.volume === volume).length > 0;
  }

  #reclaim(volume) {
    if (volume.policy !== 'Delete' || !this.isReleased(volume) || this.#isAttached(volume)) return;
    if (this.operatorOf(PROVISIONER).state !== 'running') return;
    if (!this.destroyed.has(volume)) this.#changes++;
    this.destroyed.add(volume);
    this.delete(volume, undefined, 'provisioner');
  }

  #finalize(object) {
    for (const name of object.finalizers) {
      const operator = this.operatorOf(name);
      const isDone = operator ? this.#operate(operator, object, name) : this.#builtIn(object, name);
      if (isDone && this.admits(object, 'UPDATE')) this.strip(object, name);
    }
  }

  #builtIn(object, finalizer) {
    const dependents = () => this.where(({ owners }) => owners.some(({ of }) => of === object));
    switch (finalizer) {
      case 'kubernetes': {
        const content = this.where(({ namespace }) => namespace === object.name);
        const pods = content.filter(({ kind }) => kind === 'Pod');
        for (const each of pods.length > 0 ? pods : content) this.#tryDelete(each, 'Background', 'namespace');
        return content.length === 0;
      }
      case CRD_CLEANUP: {
        // The API server does this itself, and calls no webhook.
        const instances = this.where((each) => typeOf(each) === object.name);
        for (const each of instances) this.delete(each, undefined, 'CRD');
        return instances.length === 0;
      }
      case 'foregroundDeletion':
        return !dependents().some(({ owners }) => owners.some(({ of, blocks }) => of === object && blocks));
      case 'orphan':
        if (this.orphans)
          for (const each of dependents()) each.owners = each.owners.filter(({ of }) => of !== object);
        return this.orphans;
      case CLAIM_PROTECTION:
        return this.where(({ kind, claim }) => kind === 'Pod' && claim === object).length === 0;
      case VOLUME_PROTECTION:
        return !this.has(object.claim);
      default:
        throw new Error(`no controller has the finalizer ${finalizer}`);
    }
  }

  /** Returns true if the operator has finished its cleanup, and is allowed to remove its finalizer. */
  #operate(operator, object, finalizer) {
    if (operator.state !== 'running') return false;
    if (finalizer === PROVISIONER)
      return object.policy === 'Delete' ? this.destroyed.has(object) : !this.has(object.claim);
    if (finalizer === ATTACHER) return true;
    if (finalizer === SNAPSHOT_PROTECTION) {
      for (const content of this.where((each) => each.snapshot === object && each.policy === 'Delete'))
        this.delete(content, undefined, 'snapshot');
      return true;
    }
    if (finalizer === CONTENT_PROTECTION) {
      if (this.has(object.snapshot) && !object.snapshot.deleted) return false;
      if (object.policy === 'Delete') this.destroyed.add(object);
      return true;
    }
    if (!serves(operator, object) || operator.denied === 'list' || object.paused || object.backedOff)
      return false;
    if (object.waits?.some(({ on }) => this.has(on))) return false;
    // An operator learns only after the cleanup that it cannot remove its finalizer.
    const mayUpdate = operator.denied !== 'update' || !!object.granted;
    // A footprint omits a cleanup that is not known to do harm and does not finish a deletion.
    if (mayUpdate) this.cleaned.add(object);
    return this.#cleanUp(object) && mayUpdate;
  }

  #cleanUp(object) {
    if (object.keeps) return true;
    if (object.kind === 'Database') this.destroyed.add(object);
    const managed = this.where(({ manager }) => manager === object);
    for (const each of managed) if (!each.deleted) this.#tryDelete(each, undefined, 'pruned');
    return managed.length === 0;
  }
}

export const serves = ({ only }, { namespace }) => !only || only === namespace;
