import { expect, test } from 'vitest';
import { distilAnnotations } from '../../src/snapshot/distil/annotations.ts';

const stored = (key, value, catalog) => distilAnnotations({ [key]: value }, catalog)[key];
const ATTRIBUTES = 'alb.ingress.kubernetes.io/load-balancer-attributes';

test.each([
  ['example.com/delete-code', 'hunter2'],
  ['example.com/cleanup-policy', 'hunter2'],
  ['example.com/skip-login', 'admin:hunter2'],
  ['example.com/owner-note', 'hunter2'],
  ['example.com/token-owner', 'hunter2'],
  ['services.k8s.aws/deletion-policy', 'hunter2'],
  [ATTRIBUTES, 'idle_timeout.timeout_seconds=60'],
])('withholds %s=%s', (key, value) => {
  expect(stored(key, value)).toBe('(withheld)');
});

test.each([
  ['example.com/paused', 'True'],
  ['example.com/protect', '1'],
  ['services.k8s.aws/deletion-policy', 'retain'],
  ['helm.sh/resource-policy', 'keep'],
  ['meta.helm.sh/release-name', 'shop'],
  ['kubernetes.io/ingress.class', 'nginx'],
  ['operator-sdk/primary-resource', 'shop/web'],
  ['argocd.argoproj.io/tracking-id', 'shop:apps/Deployment:shop/web'],
  [ATTRIBUTES, 'idle_timeout.timeout_seconds=60,deletion_protection.enabled=true'],
])('keeps %s=%s', (key, value) => {
  expect(stored(key, value)).toBe(value);
});

test('in a list that may contain a secret, only the entry that blocks the deletion is kept', () => {
  expect(stored(ATTRIBUTES, 'token=hunter2,deletion_protection.enabled=true')).toBe(
    '(withheld) deletion_protection.enabled=true',
  );
});

test("stuckctl's own annotations are masked like any text", () => {
  expect(stored('stuckctl.io/hands-off', 'ask Kim, password=hunter2')).toBe('ask Kim, password=***');
});
