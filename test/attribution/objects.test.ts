import { expect, test } from 'vitest';
import { object, terminating } from '../snapshot/build.ts';
import { FINALIZER, judge, lease, manages, operator, removals, sceneOf, server, widget } from './parts.ts';

test('an agent that is limited by resourceNames handles only its own object', () => {
  const limited = [{ ...manages[0], verbs: ['get', 'patch'], resourceNames: ['w-2'] }];
  const manifests = [widget(), widget({ path: 'shop/w-2' }), operator('shop/agent', limited)];
  expect(removals(sceneOf(manifests, { servers: [server(1)] }))).toEqual([`w-1 ${FINALIZER}`]);
});

test('on a built-in kind, neither a watch count nor a similar name proves that the controller is missing', () => {
  const stuck = terminating(object('v1', 'ConfigMap', 'shop/c'), ['corp.io/backup']);
  const manifests = [stuck, lease('db/backup-lock', 'job-x2k8p', { renewed: 900_000 })];
  expect(judge(sceneOf(manifests, { servers: [server(1)] })).verdicts).toEqual([
    'controller-missing possible no-proof',
  ]);
});
