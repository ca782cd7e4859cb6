import type { Candidate } from '../controllers/candidates.ts';
import {
  asEvidence,
  isSinceDeletion,
  logsOf,
  type Statement,
  statementsOn,
} from '../controllers/statements.ts';
import type { Confidence, Evidence } from '../diagnosis/report.ts';
import { denialsIn } from '../logs/denial.ts';
import { whyNotGranted } from '../rbac/escalation.ts';
import { accountOf } from '../rbac/identity.ts';
import { describeAccess, review, type Verdict } from '../rbac/review.ts';
import type { Action } from '../remedies/action.ts';
import { commandFor } from '../remedies/command.ts';
import { restartFixes, wake } from '../remedies/workload.ts';
import { qualifiedName } from '../report/phrases.ts';
import { commandLine } from '../report/shell.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import type { Access } from '../snapshot/question.ts';
import { splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import { type Finding, type Fix, leastOf } from './finding.ts';
import type { Hold } from './hold.ts';

const CERTAINTY: Record<Verdict['by'], Confidence> = {
  review: 'confirmed',
  roles: 'likely',
  'some-roles': 'possible',
};
const CLEANUP_VERBS = ['delete', 'deletecollection', 'update', 'patch'];

export function rbacGaps(hold: Hold): Finding[] {
  const { controller } = hold;
  const account = controller && accountGone(hold, controller);
  if (account) return [account];
  const findings = quotedDenials(hold);
  const { group, resource } = splitTypeKey(hold.object.type);
  const covered = findings.some(
    ({ access }) =>
      access.group === group && access.resource === resource && ['update', 'patch'].includes(access.verb),
  );
  return [
    ...findings.map(({ finding }) => finding),
    ...(controller && !covered ? finalizerUpdateDenied(hold, controller) : []),
  ];
}

/** A denied list of some other type may be harmless, or may keep the controller from starting at all. */
export function suspectedRbacGap(hold: Hold): Finding | undefined {
  const { view, controller } = hold;
  for (const line of controller ? logsOf(view, controller.runner) : []) {
    if (!/failed to (list|watch)|cache.{0,20}sync/i.test(line.text) || !isSinceDeletion(line, hold.object))
      continue;
    const access = denialsIn(line.text).find(({ user }) => user === controller?.runner.user);
    const verdict = access && review(view, access, hold.sampled);
    if (verdict && !verdict.allowed) return gap(hold, access, verdict, 'possible', [asEvidence(view, line)]);
  }
  return undefined;
}

/** An access review still says "allowed" for an account that is gone, but its tokens are dead. */
function accountGone(hold: Hold, { runner, health }: Candidate): Finding | undefined {
  const { view } = hold;
  const place = { type: Types.serviceAccount, ...runner.account };
  const name = qualifiedName(runner.account);
  const createdAt = view.objects.get(place)?.createdAt;
  const refused = logsOf(view, runner).findLast(
    (line) => /\bUnauthorized\b/.test(line.text) && view.since(line.time) < view.since(createdAt),
  );
  const recreated =
    refused &&
    health.pods.length > 0 &&
    health.pods.every((pod) => view.since(pod.createdAt) > view.since(createdAt));
  if (!recreated && !view.isAbsent(place)) return undefined;
  const restart = restartFixes(view, runner.workload, 'since its old token stays dead');
  const create = commandLine(
    'kubectl',
    'create',
    'serviceaccount',
    runner.account.name,
    '-n',
    runner.account.namespace,
  );
  return {
    code: 'rbac-gap',
    key: `${runner.user}|account`,
    confidence: hold.attribution.state === 'present' ? hold.attribution.confidence : 'possible',
    summary: `ServiceAccount ${name} ${recreated ? 'was recreated, so its controller holds a dead token' : 'is gone, so its controller cannot sign in'}.`,
    subject: view.nameOf(place),
    evidence: [
      refused && recreated
        ? asEvidence(view, refused)
        : {
            text: `${view.label(runner.workload ?? health.pods[0] ?? place)} runs as ${name}, which does not exist.`,
            source: 'serviceaccounts',
          },
      ...hold.attribution.evidence,
    ],
    fixes: recreated
      ? restart
      : [
          {
            summary: 'Create the account again, then restart the controller, since its old token stays dead.',
            risk: 'repair',
            command: [create, ...(restart[0]?.actions ?? []).map(commandFor)].join('\n'),
          },
        ],
  };
}

/** A controller may use either verb, so only the lack of both is a certain gap. */
function finalizerUpdateDenied(hold: Hold, { runner }: Candidate): Finding[] {
  const { view, object, finalizer, sampled, attribution } = hold;
  const { group, resource } = splitTypeKey(object.type);
  const inSpec = specFinalizersOf(object).includes(finalizer);
  const base = {
    user: runner.user,
    group,
    resource: inSpec ? `${resource}/finalize` : resource,
    namespace: object.namespace,
    name: object.name,
  };
  const accesses = (inSpec ? ['update'] : ['update', 'patch']).map((verb) => ({ ...base, verb }));
  const verdicts = accesses.map((access) => review(view, access, sampled));
  const [access, verdict] = [accesses[0], verdicts[0]];
  if (!access || !verdict || verdicts.some((each) => !each || each.allowed)) return [];
  return [
    gap(
      hold,
      access,
      verdict,
      attribution.state === 'present' ? attribution.confidence : 'possible',
      attribution.evidence,
      accesses.slice(1),
    ),
  ];
}

function quotedDenials(hold: Hold): { access: Access; finding: Finding }[] {
  const { view, object, controller } = hold;
  const { group, resource } = splitTypeKey(object.type);
  const claims = new Map<string, { access: Access; line: Statement; confidence: Confidence }>();
  const collect = (
    lines: Statement[],
    confidence: Confidence,
    accept: (access: Access, line: Statement) => boolean,
  ): void => {
    for (const line of lines) {
      for (const access of denialsIn(line.text)) {
        const key = JSON.stringify(access);
        // A controller that may not post events still does its work.
        if (access.resource !== 'events' && !claims.has(key) && accept(access, line))
          claims.set(key, { access, line, confidence });
      }
    }
  };
  collect(hold.statements, 'confirmed', () => true);
  // A condition keeps its old time when only its message changes.
  collect(
    statementsOn(view, object),
    'likely',
    ({ verb }, { medium }) => medium === 'condition' && CLEANUP_VERBS.includes(verb),
  );
  const logs = controller ? unattributedLines(hold, controller) : [];
  // The object's own error outranks a denial that may be a background task's.
  const explained = !!hold.error && denialsIn(hold.error.text).length === 0;
  const own = (access: Access): boolean => access.user === controller?.runner.user;
  const onType = (access: Access): boolean => access.group === group && access.resource === resource;
  collect(
    logs,
    'confirmed',
    (access) =>
      own(access) &&
      onType(access) &&
      ['list', 'watch'].includes(access.verb) &&
      (access.namespace ?? object.namespace) === object.namespace,
  );
  collect(
    logs,
    hold.attribution.inquiry.objects.length === 1 ? 'confirmed' : 'likely',
    (access, line) =>
      !explained &&
      own(access) &&
      !onType(access) &&
      access.verb === 'delete' &&
      isSinceDeletion(line, object),
  );

  return [...claims.values()].flatMap(({ access, line, confidence }) => {
    const verdict = review(
      view,
      access,
      view.isSample(`denials|${access.user}|${access.verb}|${access.resource}`, object),
    );
    if (verdict?.allowed) return [];
    const finding = gap(hold, access, verdict, confidence, [asEvidence(view, line)]);
    // Anyone may post an event, so one alone orders nothing beyond the object's own namespace.
    const logged = (): boolean =>
      !!controller &&
      logsOf(view, controller.runner).some(({ text }) =>
        denialsIn(text).some((other) => JSON.stringify(other) === JSON.stringify(access)),
      );
    const hearsay =
      line.medium === 'event' && (!access.namespace || access.namespace !== object.namespace) && !logged();
    return {
      access,
      finding: hearsay
        ? {
            ...finding,
            fixes: [
              grantFix(
                hold,
                [access],
                verdict,
                finding.confidence,
                'only an event, which anyone may post, asks for it',
              ),
            ],
          }
        : finding,
    };
  });
}

/** Denials in lines that name no object of the type, as an informer's or Ansible's do. */
function unattributedLines({ view, object }: Hold, { runner }: Candidate): Statement[] {
  return view.memo(`unattributed|${runner.user}|${runner.workload?.uid}|${object.type}`, () => {
    const names = new Set(view.objects.select(object.type).map(({ name }) => name));
    const namesOne = (text: string): boolean =>
      (text.replace(/"[^"]*" is forbidden: User.*/, '').match(/[\w.-]+/g) ?? []).some((word) =>
        names.has(word),
      );
    return logsOf(view, runner)
      .filter(({ text, subject }) => !subject && text.includes('is forbidden: User') && !namesOne(text))
      .reverse();
  });
}

function gap(
  hold: Hold,
  access: Access,
  verdict: Verdict | undefined,
  relevance: Confidence,
  evidence: Evidence[],
  also: Access[] = [],
): Finding {
  const account = accountOf(access.user);
  const who = account ? `ServiceAccount ${qualifiedName(account)}` : `User ${access.user}`;
  const confidence = leastOf(relevance, verdict ? CERTAINTY[verdict.by] : 'possible');
  const verbs = [access, ...also].map(({ verb }) => verb).join(' or ');
  const what = describeAccess({ ...access, verb: verbs });
  const check: Evidence = !verdict
    ? { text: 'No access review could be made to confirm it.', source: 'coverage' }
    : verdict.by === 'review'
      ? {
          text: `The API server confirms that it may not ${what}.${verdict.reason ? ` ${verdict.reason}` : ''}`,
          source: 'access review',
        }
      : { text: `No role that was read lets it ${what}.`, source: 'RBAC' };
  return {
    code: 'rbac-gap',
    key: `${access.user}|${access.verb}|${access.group}|${access.resource}`,
    confidence,
    summary: `${who} may not ${what}.`,
    subject: account ? { kind: 'ServiceAccount', ...account } : { kind: 'User', name: access.user },
    evidence: [...evidence, check],
    fixes: [grantFix(hold, [access, ...also], verdict, confidence)],
  };
}

function grantFix(
  hold: Hold,
  accesses: Access[],
  verdict: Verdict | undefined,
  confidence: Confidence,
  objection?: string,
): Fix {
  const { view, object, controller } = hold;
  const [access] = accesses;
  // A terminating namespace takes no new RoleBinding.
  const closed =
    !!access?.namespace &&
    !!view.objects.get({ type: Types.namespace, name: access.namespace })?.deletionTimestamp;
  const grants = accesses.map(
    (each): Action => ({ do: 'grant', access: each, clusterWide: closed || !each.namespace }),
  );
  // Like objects are reviewed by sample here, and each once more just before its grant.
  const reviewed =
    verdict?.by === 'review' ||
    (!hold.sampled &&
      verdict?.by === 'roles' &&
      view.memo('reviews', () => Object.keys(view.snapshot.answers.access).length > 0));
  const refusal =
    objection ??
    accesses
      .map((each) => {
        const target = each.name
          ? view.objects.get({ type: typeKey(each), namespace: each.namespace, name: each.name })
          : undefined;
        // Logs are written by the workload, so they are a claim and not an order.
        if (each.user !== controller?.runner.user) return "it is not for the controller's own account";
        if (closed && each.verb === 'create') return 'it would let the controller create those anywhere';
        if (confidence === 'possible') return 'it may have nothing to do with this deletion';
        return (
          whyNotGranted(each, target?.labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults') ??
          (reviewed ? undefined : 'no access review has confirmed it')
        );
      })
      .find(Boolean);
  const warning = closed
    ? `Namespace ${access?.namespace} is terminating and takes no new RoleBinding, so the grant has to be cluster-wide.`
    : undefined;
  if (refusal) {
    return {
      summary: `Grant that right yourself if you trust the controller with it. stuckctl will not, as ${refusal}.`,
      risk: 'repair',
      command: grants.map(commandFor).join('\n'),
      warning,
    };
  }
  return {
    summary: 'Grant just that right until the deletion ends.',
    risk: 'repair',
    actions: [...grants, wake(view, object)],
    warning,
  };
}
