import { describe, expect, test } from 'vitest';
import { loom, runOnDump } from './run-on-dump.ts';
import { list, yaml } from './samples.ts';

describe('a must-gather without RBAC', () => {
  const pod = (image) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'w-0', namespace: 'mill', uid: 'p' },
    spec: { nodeName: 'n', containers: [{ name: 'c', image }] },
  });
  const gather = (log, image = 'weaver:1') =>
    runOnDump({
      timestamp: '2024-05-01 08:10:00 +0000 UTC',
      'namespaces/mill/mill.example.org/looms/jacquard.yaml': yaml(loom({})),
      'namespaces/mill/pods/w-0/w-0.yaml': yaml(pod(image)),
      'namespaces/mill/pods/w-0/c/c/logs/current.log': log,
    });
  const line = '2024-05-01T08:05:00.000000000Z unthreading mill/jacquard failed: the shuttle is wedged\n';

  test('finds the error at the end of a long log', async () => {
    const { causes } = await gather(`${'2024-05-01T08:01:00.000000000Z tick\n'.repeat(50_000)}${line}`);
    expect(causes).toMatchObject([{ code: 'controller-error', confidence: 'likely' }]);
  });

  test("does not take a general tool's log for the controller's", async () => {
    expect((await gather(line, 'quay.io/argoproj/argocd:v3')).causes).toMatchObject([{ code: 'unknown' }]);
  });

  test('has a gap if the log is a sign-in page', async () => {
    const { coverage } = await gather('<!DOCTYPE html>\n<html><body>Sign in</body></html>');
    expect(coverage.gaps).toContainEqual(
      expect.objectContaining({ resource: 'pods/log', reason: 'unreadable' }),
    );
  });
});

describe("a bundle of one of Rancher's projects", () => {
  const spec = { nodeName: 'n', containers: [{ name: 'c', image: 'weaver:1' }] };
  const bundle = (logPath) =>
    runOnDump({
      'metadata.yaml': 'bundlecreatedat: "2024-05-01T08:10:00Z"\n',
      'yamls/namespaced/mill/mill.example.org/v1/looms.yaml': list([loom({})]),
      'yamls/namespaced/mill/v1/pods.yaml': list([
        { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'w-0', namespace: 'mill', uid: 'p' }, spec },
      ]),
      [logPath]: '2024-05-01T08:05:00.000000000Z unthreading mill/jacquard failed: the shuttle is wedged\n',
    });

  test('has its logs read', async () => {
    const { source, causes, coverage } = await bundle('logs/mill/w-0/c.log');
    expect(source).toMatchObject({ layout: 'rancher-bundle', observedAt: '2024-05-01T08:10:00.000Z' });
    expect(causes).toMatchObject([{ code: 'controller-error' }]);
    expect(coverage.gaps.filter(({ reason }) => reason === 'unreadable')).toEqual([]);
  });

  test('a log at an unknown path is reported as unread, not as missing', async () => {
    const { coverage } = await bundle('weaver.log');
    expect(coverage.gaps.find(({ resource }) => resource === 'pods/log').message).toContain(
      'no logs were read',
    );
  });
});
