import { isCauseKey } from '../diagnosis/causes.ts';
import { resolveTargets, type Scope, type ScopeFlags } from '../diagnosis/scope.ts';
import { UserError } from '../model/errors.ts';
import type { ObjectType } from '../snapshot/schema/snapshot.ts';

/** Matches the gaps that an unset shell variable leaves in a selector. Such a selector would match everything. */
const HOLLOW = /(^|,)\s*(,|$)|!=\s*(,|$)|notin\s*\(\s*\)/;

export function checkSelector(selector: string | undefined, who: string): void {
  if (selector !== undefined && HOLLOW.test(selector))
    throw new UserError(
      `${who} needs an explicit scope, and the selector "${selector}" has an empty part`,
      'Complete the selector. A shell variable may be unset.',
    );
}

/** Refuses --yes if the scope may be accidental. Pass `types` to also refuse -n with a cluster-scoped type. */
export function checkExplicitScope(
  scope: Scope,
  flags: ScopeFlags & { release?: string; cause?: string[] },
  types?: ObjectType[],
): void {
  const { selector, allNamespaces, release, cause } = flags;
  checkSelector(selector, '--yes');
  if (allNamespaces || selector !== undefined || release !== undefined) return;
  // A cause key is explicit. A cause code is not: it also matches causes that nobody has reviewed.
  if (cause?.every(isCauseKey)) return;
  const [bare] = scope.targets.filter(({ name }) => !name);
  if (!scope.namespace && scope.targets.length === 0)
    throw new UserError(
      `--yes needs an explicit scope${cause ? ', and a cause code is not enough' : ''}`,
      'Add TYPE/NAME, --cause KEY, -n, -l or -A.',
    );
  if (!scope.namespace && bare)
    throw new UserError(
      `--yes needs an explicit scope, and "${bare.type}" names no object`,
      `Name one, as in ${bare.type}/NAME, or add -l, -A or, for a namespaced type, -n.`,
    );
  const wide = types && resolveTargets(scope, types).find(({ name, namespaced }) => !name && !namespaced);
  if (wide)
    throw new UserError(
      `--yes needs an explicit scope, and -n does not narrow ${wide.type}, which are cluster-scoped`,
      `Name one, as in ${wide.type}/NAME, or add -l or -A.`,
    );
}
