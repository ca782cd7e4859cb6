import { describe, expect, test } from 'vitest';
import { parseLog } from '../../src/messages/log-line.ts';
import { statementInLog } from '../../src/messages/statements.ts';
import { printed } from '../report/printed.ts';
import {
  addedBy,
  ago,
  diagnosisOf,
  object,
  operator,
  rule,
  snapshotOf,
  terminating,
} from '../snapshot/build.ts';

const miller = operator('ops/miller', [rule('mills.io', ['*'], ['*']), rule('', ['secrets'], ['get'])]);
const mill = (conditions = [], path = 'river/upper', metadata = {}) =>
  terminating(object('mills.io/v1', 'Mill', path, { status: { conditions }, metadata }), ['mills.io/grind'], {
    deletionTimestamp: ago(600),
  });
const condition = (type, status, reason, message, seconds = 300) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: ago(seconds),
});

function klog(seconds, message, { error, reconciler = 'mill', key = 'river/upper', more = '' } = {}) {
  const head = `${ago(seconds)} ${error ? 'E' : 'I'}0101 00:00:00.000000       1 controller.go:1]`;
  const pairs = `controller="${reconciler}" controllerKind="Mill" Mill="${key}" reconcileID="5e0c"${more}`;
  return `${head} "${message}" ${error ? `err=${JSON.stringify(error)} ` : ''}${pairs}`;
}

const causes = (manifests, ...log) =>
  printed(
    diagnosisOf(snapshotOf([...manifests, ...miller], { logs: { 'ops/miller': log.join('\n') } })).report
      .causes,
  );
const verdicts = (...args) =>
  causes(...args).map(({ code, confidence, evidence }) => `${code} ${confidence} ${evidence[0].text}`);

const noise = klog(1, 'Connect failed', { error: 'Secret "upper-radio" not found', reconciler: 'radio' });

describe('the cause comes from the statement that is most relevant to the deletion', () => {
  test("another reconciler's newer error does not replace the error of the object's own reconciler", () => {
    const own = klog(40, 'Reconciler error', { error: 'the sluice returned 503' });
    expect(verdicts([mill()], own, noise)).toEqual(['controller-error confirmed "the sluice returned 503"']);
  });

  test("another reconciler's error does not replace the wait or silence of the object's own reconciler", () => {
    expect(verdicts([mill()], klog(40, 'Waiting for the wheel to stop'), noise)).toEqual([
      'controller-waiting confirmed "Waiting for the wheel to stop"',
    ]);
    expect(causes([mill()], klog(900, 'Mill is set up'), noise)).toMatchObject([{ code: 'unknown' }]);
  });

  test('an error from a reconciler that may not handle the object is likely, not confirmed', () => {
    expect(causes([mill()], noise)).toMatchObject([{ code: 'prerequisite-missing', confidence: 'likely' }]);
  });

  test('a condition about the deletion outranks general health conditions', () => {
    const conditions = [
      condition('Deleting', 'True', 'WaitingForSacks', '3 sacks', 500),
      condition('Ready', 'False', 'NotReady', 'Waiting for the first harvest', 10),
    ];
    expect(verdicts([mill(conditions)], noise)).toEqual(['controller-waiting confirmed "3 sacks"']);
  });

  test('an error next to a reported wait is likely, and both are quoted', () => {
    const waiting = mill([condition('Deleting', 'True', 'Waiting', 'Waiting for the pond to drain')]);
    const [{ code, confidence, evidence }] = causes(
      [waiting],
      klog(5, 'Reconciler error', { error: 'pump returned 403' }),
    );
    expect([code, confidence, ...evidence.map(({ text }) => text)]).toEqual([
      'controller-error',
      'likely',
      '"pump returned 403"',
      '"Waiting for the pond to drain"',
    ]);
  });

  test.for([
    [30, 5, 'controller-waiting'],
    [5, 30, 'controller-error'],
  ])('an error %i seconds ago and a wait %i seconds ago give %s', ([failed, waited, code]) => {
    const lines = [
      klog(failed, 'Reconciler error', { error: 'pump returned 500' }),
      klog(waited, 'Waiting for the pond'),
    ];
    expect(causes([mill()], ...(failed > waited ? lines : lines.reverse()))).toMatchObject([{ code }]);
  });

  test('an old wait that is not about the deletion is not a cause', () => {
    expect(
      causes([mill([condition('Ready', 'False', 'Pending', 'Waiting for the first harvest', 9000)])]),
    ).toMatchObject([{ code: 'unknown' }]);
  });

  const waits = klog(5, 'Waiting for the pond to drain');
  const fails = (error, seconds = 6, more = {}) => klog(seconds, 'Reconciler error', { error, ...more });
  test.for([
    [
      'a certificate that is not yet valid',
      [fails('Get "https://weir": x509: certificate is not yet valid')],
      'controller-error',
    ],
    [
      'a request that ended while waiting',
      [fails('request canceled while waiting for connection')],
      'controller-error',
    ],
    [
      'an error followed by a retry notice',
      [fails('AccessDenied', 9), klog(5, 'Waiting for next retry')],
      'controller-error',
    ],
    [
      'an error in a long backoff',
      [fails('AccessDenied', 400), klog(5, 'Counted the sacks')],
      'controller-error',
    ],
    [
      'an error that is superseded by progress',
      [fails('AccessDenied', 400), klog(5, 'Draining the pond')],
      'unknown',
    ],
    [
      'a reconciler for the finalizer',
      [fails('AccessDenied', 6, { reconciler: 'mill-finalizer' }), klog(5, 'Reconciling')],
      'controller-error',
    ],
    [
      'a warning next to a wait',
      [waits, klog(4, 'spec.stone is deprecated').replace(' I0101', ' W0101')],
      'controller-waiting',
    ],
    [
      'an error that the controller ignores',
      [waits, klog(4, 'Secret already deleted, ignoring', { error: 'secrets "key" not found' })],
      'controller-waiting',
    ],
    ['a count of remaining items', [klog(5, '2 sacks remaining')], 'controller-waiting'],
    [
      'a type that is no longer served',
      [fails('the server could not find the requested resource (get sacks.mills.io)')],
      'prerequisite-missing',
    ],
  ])('%s', ([, log, code]) => {
    expect(causes([mill()], ...log)).toMatchObject([{ code }]);
  });

  test('an error that says "suspended" does not confirm deletion protection', () => {
    const annotations = { 'mills.io/prevent-deletion': 'true' };
    expect(
      causes([mill([], undefined, { annotations })], fails('403 the account is suspended')),
    ).toMatchObject([{ code: 'controller-error' }]);
  });

  test("a status that only another finalizer's controller writes is not attributed to this finalizer", () => {
    const status = {
      manager: 'carter',
      operation: 'Update',
      subresource: 'status',
      time: ago(300),
      fieldsV1: { 'f:status': {} },
    };
    const managedFields = [addedBy('miller', 'mills.io/grind'), addedBy('carter', 'carts.io/load'), status];
    const failing = mill([condition('Ready', 'False', 'DeleteFailed', 'the cart returned 503')], undefined, {
      managedFields,
    });
    failing.metadata.finalizers.push('carts.io/load');
    expect(
      causes([failing])
        .filter(({ code }) => code === 'controller-error')
        .flatMap(({ finalizers }) => finalizers),
    ).toEqual(['carts.io/load']);
  });

  test.for([
    ['Never', 'controller-waiting'],
    ['Always', 'unknown'],
  ])('a new dependent pod with restartPolicy %s gives %s', ([restartPolicy, code]) => {
    const ownerReferences = [
      { apiVersion: 'mills.io/v1', kind: 'Mill', name: 'upper', uid: mill().metadata.uid },
    ];
    const pod = object('v1', 'Pod', 'river/sweeper', {
      metadata: { creationTimestamp: ago(100), ownerReferences },
      spec: { restartPolicy, nodeName: 'node', containers: [{ name: 'main', image: 'broom' }] },
      status: { phase: 'Running' },
    });
    expect(causes([mill(), pod])).toMatchObject([{ code }]);
  });

  test('an error that is followed by progress is only possible', () => {
    expect(causes([mill()], fails('429 Throttling', 60), klog(5, 'Draining the pond'))).toMatchObject([
      { code: 'controller-error', confidence: 'possible' },
    ]);
  });

  test("a dependent that reports a pause joins its paused owner's cause", () => {
    const parent = mill([], 'river/upper');
    parent.spec = { paused: true };
    const ownerReferences = [
      { apiVersion: 'mills.io/v1', kind: 'Mill', name: 'upper', uid: parent.metadata.uid },
    ];
    const status = {
      conditions: [condition('Paused', 'True', 'Paused', 'Mill spec.paused is set to true', 900)],
    };
    const wheel = terminating(
      object('mills.io/v1', 'Wheel', 'river/big', { metadata: { ownerReferences }, status }),
      ['mills.io/stop'],
    );
    expect(causes([parent, wheel])).toMatchObject([
      { code: 'paused', holds: ['mills.mills.io/river/upper', 'wheels.mills.io/river/big'] },
    ]);
  });

  test('a healthy condition is not quoted as the reason', () => {
    expect(
      verdicts([mill([condition('Finished', 'True', 'Done', 'The flour is fine')])]).join(),
    ).not.toContain('flour');
  });

  test('the headline does not deny an error that is quoted below it', () => {
    const status = {
      conditions: [condition('NamespaceDeletionContentFailure', 'True', 'Failed', 'deleting sacks failed')],
    };
    const namespace = terminating(
      object('v1', 'Namespace', 'river', { spec: { finalizers: ['kubernetes'] }, status }),
      [],
    );
    expect(causes([namespace])[0].summary).toContain('has reported an error');
  });

  test('a denial in one namespace is not attributed to a same-named object in another', () => {
    const error =
      'configmaps "upper" is forbidden: User "system:serviceaccount:ops:miller" cannot delete resource "configmaps" in API group "" in the namespace "lake"';
    const found = causes(
      [mill(), mill([], 'lake/upper')],
      klog(5, 'Reconciler error', { error, key: 'lake/upper' }),
    );
    expect(found.map(({ code, holds }) => `${code} ${holds}`)).toEqual([
      'rbac-gap mills.mills.io/lake/upper',
      'unknown mills.mills.io/river/upper',
    ]);
  });

  test.for([
    ['Waiting for the pond to drain', 'controller-waiting'],
    ['Waiting for deletion protection to be lifted', 'deletion-protected'],
  ])('deletion protection next to "%s" gives %s', ([message, code]) => {
    const annotations = { 'mills.io/prevent-deletion': 'true' };
    expect(
      causes([mill([condition('Deleting', 'True', 'Waiting', message)], undefined, { annotations })]),
    ).toMatchObject([{ code }]);
  });
});

describe('fixes', () => {
  const commands = ([{ remedies }]) => remedies.map(({ command }) => command).join('\n');

  test('--force-finalizer is offered for an error, but not for a wait or slow work', () => {
    expect(commands(causes([mill()], klog(5, 'Reconciler error', { error: 'pump returned 500' })))).toContain(
      '--force-finalizer',
    );
    expect(commands(causes([mill()], klog(5, 'Waiting for the pond')))).not.toContain('--force-finalizer');
    expect(commands(causes([mill()], klog(5, 'Draining the pond')))).not.toContain('--force-finalizer');
  });

  test('a controller that has never mentioned the deletion is offered a reconcile and a restart, as advice', () => {
    const found = causes([mill()], klog(900, 'Mill is set up'));
    expect(commands(found)).toMatch(/kubectl annotate.*rollout restart/s);
    expect(found[0].remedies.filter(({ automatic }) => automatic)).toEqual([]);
  });
});

describe('a record is quoted as its message and its error', () => {
  const quote = (log) => parseLog(log, ago(0)).map((line) => statementInLog(line, 'log').text);
  const joined = '2 errors occurred:\n\t* gate is open\n\t* permit 77 is held\n\n';
  const flat = '2 errors occurred: * gate is open * permit 77 is held';

  test.for([
    ['JSON', JSON.stringify({ level: 'error', msg: 'Reconciler error', name: 'upper', error: joined }), flat],
    ['plain text', `2026-01-01T00:00:00Z ERROR ${joined}`, flat],
    [
      'klog',
      `E0101 00:00:00.000000       1 c.go:1] "Reconciler error" err=<\n${joined.replace(/^/gm, '\t')}\n > controllerKind="Mill" Mill="river/upper"`,
      flat,
    ],
    [
      'logfmt',
      `level=error msg="teardown failed" name=upper error=${JSON.stringify(joined)} attempt=4`,
      `teardown failed: ${flat}`,
    ],
    [
      'a field that the message mentions',
      klog(1, 'Waiting for volume', { more: ' volume="vol-12" Farm="river/a"' }),
      'Waiting for volume: volume=vol-12',
    ],
    [
      'a Go trace',
      JSON.stringify({
        level: 'error',
        error: 'gate is open\nexample.com/mill/pkg.(*R).Run\n\t/src/pkg/r.go:12 +0x1d',
      }),
      'gate is open',
    ],
  ])('%s', ([, log, text]) => {
    expect(quote(log)).toEqual([text]);
  });

  test('a record that a snapshot stores unparsed is read the same way', () => {
    const text =
      '"Connect failed" err="Secret "upper-radio" not found" controller="radio" controllerKind="Mill" Mill="river/upper"';
    expect(statementInLog({ text, error: true }, 'log')).toMatchObject({
      text: 'Connect failed: Secret "upper-radio" not found',
      subject: { kind: 'Mill', namespace: 'river', name: 'upper', controller: 'radio' },
    });
  });
});
