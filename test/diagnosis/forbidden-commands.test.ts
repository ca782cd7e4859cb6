import { expect, test } from 'vitest';
import { kubectl, podLogs } from '../../src/actions/command.ts';
import { listAllCommand } from '../../src/actions/fetch-commands.ts';
import { withAdminNotices } from '../../src/diagnosis/forbidden-commands.ts';
import { invoke, pipe } from '../../src/model/command.ts';
import { keyOf } from '../../src/snapshot/question.ts';
import { typeKey } from '../../src/snapshot/types.ts';
import { NO_ROUTE, shellText } from '../../src/text/command.ts';
import { deletedOperator, manages, operator, widget, widgetSnapshot } from '../attribution/builders.ts';
import { diagnosisOf } from '../snapshot/build.ts';

const NOTICE = 'Ask a cluster admin to do this: you cannot';
const forbidden = (resource, reason = 'forbidden') => ({ resource, reason, message: reason });

const cluster = () =>
  widgetSnapshot([
    widget({ by: 'widgeteer' }),
    operator('acme/widgeteer', manages),
    deletedOperator('old/thing', 'thing'),
  ]);

/** The scan of a user who can list the namespaced types in `shop`, get that namespace, and nothing else. */
function tenantScan(reason) {
  const snapshot = cluster();
  return {
    ...snapshot,
    objects: snapshot.objects.filter(({ namespace, name }) => (namespace ?? name) === 'shop'),
    reads: snapshot.types
      .filter(({ namespaced }) => namespaced)
      .map((type) => ({ type: typeKey(type), namespace: 'shop', bodies: true })),
    gaps: snapshot.types.map((type) => forbidden(typeKey(type), reason)),
  };
}

const fixesOf = (snapshot) =>
  diagnosisOf(snapshot).report.causes.flatMap(({ remedies }) =>
    remedies.map(({ summary, command }) => ({ summary, command: command && shellText(command, NO_ROUTE) })),
  );

const summaryFor = (snapshot, command) =>
  withAdminNotices(diagnosisOf(snapshot).view, [{ summary: 'Fix.', risk: 'repair', command }])[0].summary;

test("a tenant's diagnosis leaves cluster-wide commands to an admin, and no others", () => {
  const fixes = fixesOf(tenantScan());
  const leftToAdmin = fixes.filter(({ summary }) => summary.includes(NOTICE));
  expect(leftToAdmin).not.toEqual([]);
  expect(leftToAdmin.filter(({ command }) => command)).toEqual([]);
  const commands = fixes.flatMap(({ command }) => command ?? []);
  expect(commands).not.toEqual([]);
  expect(commands.filter((command) => command.includes(' -A'))).toEqual([]);
});

test.each([
  ['list leases and deployments cluster-wide', invoke('kubectl', 'get', 'leases,deployments', '-A')],
  ['list pods cluster-wide', pipe(invoke('kubectl', 'get', 'pods', '-A'), invoke('grep', 'x'))],
  ['list pods cluster-wide', podLogs({ type: 'pods', namespace: 'acme', name: 'p' })],
  [
    'list deployments cluster-wide',
    kubectl('rollout restart', { type: 'deployments.apps', namespace: 'acme', name: 'd' }),
  ],
  ['list namespaces cluster-wide', kubectl('edit', { type: 'namespaces', name: 'shop' })],
  ['list secrets cluster-wide', invoke('helm', 'rollback', 'acme', '1', '-n', 'acme')],
  ['more cluster-wide', listAllCommand(undefined)],
])('a tenant cannot %s (%#)', (access, command) => {
  expect(summaryFor(tenantScan(), command)).toMatch(new RegExp(`^Fix\\. ${NOTICE} .*${access}\\.$`));
});

test.each([
  podLogs({ type: 'pods', namespace: 'shop', name: 'p' }),
  kubectl('describe', { type: 'namespaces', name: 'shop' }),
  invoke('stuckctl', 'unblock', 'widgets.acme.io/w-1', '-n', 'shop'),
  invoke('kubectl', 'create', '-f', 'backup.yaml'),
  listAllCommand('shop'),
])("a command in the tenant's own namespace is unchanged (%#)", (command) => {
  expect(summaryFor(tenantScan(), command)).toBe('Fix.');
});

test('a forbidden log is left to an admin, in that namespace only', () => {
  const snapshot = cluster();
  const question = { ask: 'logs', namespace: 'acme', pod: 'p', container: 'c', previous: false };
  snapshot.failures[keyOf(question)] = forbidden('pods/log');
  const logsIn = (namespace) => summaryFor(snapshot, podLogs({ type: 'pods', namespace, name: 'p' }));
  expect(logsIn('acme')).toBe(`Fix. ${NOTICE} read logs in namespace acme.`);
  expect(logsIn('shop')).toBe('Fix.');
});

test.each([
  ['full rights', cluster()],
  ['reads that timed out', tenantScan('timeout')],
  ['a dump', { ...tenantScan(), source: { ...cluster().source, type: 'dump' } }],
])('nothing is left to an admin with %s', (_, snapshot) => {
  expect(summaryFor(snapshot, invoke('kubectl', 'get', 'leases', '-A'))).toBe('Fix.');
});
