// Applies each of the product's actions to the model.

const WRITES = {
  'take-back': (model, target) => model.delete(target, 'Background'),
  retain: (_, target) => Object.assign(target, { policy: 'Retain' }),
  lift: (_, target) => Object.assign(target, { paused: false }),
  wake: (_, target) => Object.assign(target, { backedOff: false }),
  reserve: (_, target) => Object.assign(target, { reserved: true }),
  'remove-finalizer': (model, target, { finalizer }) => model.strip(target, finalizer),
  'let-go': (_, target) => Object.assign(target, { finalizers: [] }),
  delete(model, target, { force }) {
    model.delete(target, 'Background');
    target.forced ||= force;
  },
  'release-owner'(_, target, { ownerUid }) {
    for (const owner of target.owners) if (owner.of.uid === ownerUid) owner.blocks = false;
  },
  detach(_, target, { owner }) {
    target.owners = target.owners.filter(({ of }) => of.uid !== owner.uid);
  },
  repoint(_, target, { old }) {
    target.repointedFrom = old.uid;
  },
  attach(model, target, { owner }) {
    for (const of of model.where(({ succeeds }) => succeeds === owner.uid)) target.owners.push({ of });
  },
};

function start(model, { target }) {
  const operator = model.operators.find(({ name }) => name === target.name);
  operator.state = 'running';
  // A new process reconciles everything once.
  for (const each of model.where(({ finalizers }) =>
    finalizers.some((name) => operator.finalizers.includes(name)),
  ))
    each.backedOff = false;
}

/** The actions whose target is not an object of the model. */
const OTHERS = {
  uninstall(model, { objects }) {
    for (const each of model.where(({ uid }) => objects.some((one) => one.uid === uid)))
      model.delete(each, 'Background');
  },
  scale: start,
  restart: start,
  'bypass-webhook'(model, { target, uids }) {
    const operator = model.operators.find(({ name }) => name === target.name);
    operator.exempt = [uids, operator.exempt].includes('all') ? 'all' : [...uids, ...(operator.exempt ?? [])];
  },
  unserve(model, { target }) {
    for (const each of model.operators) each.unserved ||= each.converts === target.name;
  },
  grant(model, { access, stuck }) {
    const operator = model.operators.find(({ name }) => access.user.endsWith(`:${name}`));
    if (access.verb === 'list' && operator.denied === 'list') operator.denied = undefined;
    if (['update', 'patch'].includes(access.verb))
      for (const each of model.where(({ uid }) => uid === stuck.uid)) each.granted = true;
  },
  'recreate-namespace'(model, { name }) {
    const namespace = {
      kind: 'Namespace',
      name,
      uid: `again:${name}`,
      owners: [],
      finalizers: ['kubernetes'],
    };
    model.objects.add(namespace);
    model.namespaces.set(name, namespace);
    model.delete(namespace);
  },
  recreate(model, { target: { kind, type, namespace, name, uid } }) {
    const group = type.split('.').slice(1).join('.') || undefined;
    model.objects.add({
      kind,
      group,
      namespace,
      name,
      uid: `again:${uid}`,
      succeeds: uid,
      owners: [],
      finalizers: [],
    });
  },
  copy: (model, { target }) =>
    model.objects.add({ ...target, uid: `copy:${target.uid}`, owners: [], finalizers: [] }),
  restore(model, { target }) {
    for (const each of model.where(({ succeeds }) => succeeds === target.uid)) each.restored = true;
  },
};

/** Applies the actions one by one, and lets the controllers run after each. */
export function perform(model, actions) {
  for (const action of actions) {
    if (action.do in OTHERS) OTHERS[action.do](model, action);
    else
      for (const target of model.where(({ uid }) => uid === action.target.uid))
        WRITES[action.do](model, target, action);
    model.settle();
  }
}
