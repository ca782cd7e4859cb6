// Random additions to a cluster. None adds a policy, a second owner, or a keep annotation that the catalog names.
import fc from 'fast-check';
import { isCustom } from './model.ts';
import { ableToOwn, at, index, objectsOf, part, SPELLINGS, tie, tieOf } from './worlds.ts';

const addition = fc.oneof(
  fc.record({ object: part }),
  fc.record({ waiter: index, tie }),
  fc.record({ spelling: fc.constantFrom(...SPELLINGS) }),
);
export const additions = fc.array(addition, { minLength: 1, maxLength: 4 });

function addObject(model, given, name) {
  const all = model.where();
  const family = objectsOf(given, name);
  const [object] = family;
  if (object.namespace && !model.has(model.namespaces.get(object.namespace))) return;
  const [owner] = given.owners ?? [];
  const of = owner && at(ableToOwn(object, all), owner.of);
  if (of) object.owners = [{ of, blocks: owner.blocks }];
  if (given.manager !== undefined)
    object.manager = at(
      all.filter(({ kind }) => kind === 'Application' || kind === 'Installer'),
      given.manager,
    );
  for (const each of family) model.objects.add(each);
  if (given.deleted && object.finalizers.length > 0) model.delete(object);
}

export function extend(model, added) {
  for (const [position, { object, waiter, tie: sign, spelling }] of added.entries()) {
    if (object) addObject(model, object, `new-${position}`);
    const all = model.where();
    const from =
      sign &&
      at(
        all.filter((each) => each.deleted && isCustom(each)),
        waiter,
      );
    if (from)
      from.waits = [
        ...(from.waits ?? []),
        ...tieOf(
          from,
          sign,
          all.filter(({ name }) => /^(o|new)-/.test(name)),
        ),
      ];
    for (const wait of spelling ? all.flatMap(({ waits = [] }) => waits) : [])
      if (SPELLINGS.includes(wait.by)) wait.by = spelling;
  }
  return model;
}
