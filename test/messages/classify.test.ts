import { expect, test } from 'vitest';
import { classify } from '../../src/messages/classify.ts';
import { parseLog } from '../../src/messages/log-line.ts';
import { statementInLog, statementsOn } from '../../src/messages/statements.ts';
import { diagnosisOf, object, snapshotOf } from '../snapshot/build.ts';

const denial = (resource) =>
  `${resource} "a" is forbidden: User "system:serviceaccount:ops:op" cannot delete resource "${resource}" in API group "" at the cluster scope`;

const sentences = [
  ['error', 'cleanup timed out'],
  ['error', 'could not reach the vault'],
  ['error', 'secret "credentials" not found'],
  ['error', 'deletion is blocked: the bucket is not empty'],
  ['wait', 'waiting for the volume to detach'],
  ['wait', 'timed out waiting for the volume'],
  ['wait', 'blocked by Widget w2'],
  ['denial', denial('configmaps')],
  ['refusal', 'admission webhook "guard.example.com" denied the request: no'],
  ['refusal', 'Internal error occurred: failed calling webhook "guard.example.com": connection refused'],
  ['routine', denial('events')],
  ['routine', 'Operation cannot be fulfilled on widgets "a": the object has been modified'],
  ['routine', 'starting cleanup with a timeout of 30s'],
  ['routine', 'starting the failover of the database'],
  ['routine', 'Creation is processed: 1 succeeded; 0 failed.'],
  ['routine', 'cleanup finished error=<nil>'],
  ['routine', 'Deleting Widget shop/error-pages in failure-domain-a'],
  ['routine', 'Removing failed jobs'],
  ['routine', 'Bucket not found'],
  ['wait', 'Cannot remove the finalizer yet'],
  ['routine', 'cleanup ended with no errors'],
  ['routine', 'bucket already deleted, ignoring: not found'],
];

test.for(sentences)('%s, in a condition, an event and a log: %s', ([kind, text]) => {
  const status = { conditions: [{ type: 'Ready', status: 'False', message: text }], message: text };
  const event = {
    involvedObject: { kind: 'Widget', name: 'a' },
    type: 'Normal',
    reason: 'Cleanup',
    message: text,
  };
  const { view } = diagnosisOf(
    snapshotOf([
      object('example.com/v1', 'Widget', 'shop/a', { status }),
      object('v1', 'Event', 'shop/e', event),
    ]),
  );
  const log = [text, `INFO ${text}`, JSON.stringify({ level: 'info', msg: text })].join('\n');
  const statements = [
    ...statementsOn(view, view.objects.select('widgets.example.com')[0]),
    ...parseLog(log, view.snapshot.source.observedAt).map((line) => statementInLog(line, 'log')),
  ];
  expect(statements.map((each) => each.kind)).toEqual(Array(6).fill(kind));
  expect(new Set(statements.map(({ error }) => error)).size).toBe(1);
});

test("the source's error flag counts only if the wording is neutral", () => {
  expect([classify('quota exhausted'), classify('quota exhausted', true)]).toEqual(['routine', 'error']);
  expect(classify('waiting for the volume', true)).toBe('wait');
});
