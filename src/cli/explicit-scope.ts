import { isCauseKey } from '../diagnosis/causes.ts';
import { resolveTargets, type Scope, type ScopeFlags } from '../diagnosis/scope.ts';
import { UserError } from '../model/errors.ts';
import type { ObjectType } from '../snapshot/schema/snapshot.ts';

/** Matches the gaps that an unset shell variable leaves in a selector. Such a selector would match everything. */
const EMPTY_SELECTOR_TERM = /(^|,)\s*(,|$)|!=\s*(,|$)|notin\s*\(\s*\)/;

export function checkSelector(selector: string | undefined, flagOrCommand: string): void {
  if (selector !== undefined && EMPTY_SELECTOR_TERM.test(selector))
    throw new UserError(
      `${flagOrCommand} needs an explicit scope, and the selector "${selector}" has an empty part`,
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
  const [unnamedTarget] = scope.targets.filter(({ name }) => !name);
  if (!scope.namespace && scope.targets.length === 0)
    throw new UserError(
      `--yes needs an explicit scope${cause ? ', and a cause code is not enough' : ''}`,
      'Add TYPE/NAME, --cause KEY, -n, -l or -A.',
    );
  if (!scope.namespace && unnamedTarget)
    throw new UserError(
      `--yes needs an explicit scope, and "${unnamedTarget.type}" names no object`,
      `Name one, as in ${unnamedTarget.type}/NAME, or add -l, -A or, for a namespaced type, -n.`,
    );
  const clusterScopedType =
    types && resolveTargets(scope, types).find(({ name, namespaced }) => !name && !namespaced);
  if (clusterScopedType)
    throw new UserError(
      `--yes needs an explicit scope, and -n does not narrow ${clusterScopedType.type}, which are cluster-scoped`,
      `Name one, as in ${clusterScopedType.type}/NAME, or add -l or -A.`,
    );
}
