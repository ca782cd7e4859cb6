import { expect, test } from 'vitest';
import { render } from '../../src/report/formats.ts';
import { styleOf } from '../../src/report/style.ts';
import { NO_ROUTE, shellText } from '../../src/text/command.ts';
import { addedBy, ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from './build.ts';

const FINALIZER = 'example.com/cleanup';
const widget = (metadata) =>
  terminating(object('example.com/v1', 'Widget', 'shop/w1'), [FINALIZER], {
    managedFields: [addedBy('widget-operator', FINALIZER)],
    ...metadata,
  });
const helm = (name, namespace) => ({
  'meta.helm.sh/release-name': name,
  'meta.helm.sh/release-namespace': namespace,
});
const tracking = (id) => ({ annotations: { 'argocd.argoproj.io/tracking-id': id } });
const flux = (group) => ({
  [`${group}.toolkit.fluxcd.io/name`]: 'web',
  [`${group}.toolkit.fluxcd.io/namespace`]: 'gitops',
});

test.for([
  ['Helm release shop/web', { annotations: helm('web', 'shop') }],
  ['Argo CD Application web', tracking('web:example.com/Widget:shop/w1')],
  ['Argo CD Application team/web', tracking('team_web:example.com/Widget:shop/w1')],
  ['Argo CD Application web', { labels: { 'argocd.argoproj.io/instance': 'web' } }],
  ['Flux Kustomization gitops/web', { labels: flux('kustomize') }],
  ['Flux HelmRelease gitops/web', { labels: flux('helm'), annotations: helm('web', 'shop') }],
  [
    'OLM ClusterServiceVersion ops/web.v1.2.0',
    { labels: { 'olm.owner': 'web.v1.2.0', 'olm.owner.namespace': 'ops' } },
  ],
  [
    'OLM ClusterExtension web',
    {
      labels: {
        'olm.operatorframework.io/owner-kind': 'ClusterExtension',
        'olm.operatorframework.io/owner-name': 'web',
      },
      annotations: helm('web', 'shop'),
    },
  ],
  ['OLM Operator web.ops', { labels: { 'operators.coreos.com/web.ops': '' } }],
])('%s is named', async ([name, metadata]) => {
  const { report } = diagnosisOf(snapshotOf([widget(metadata)]));
  expect(await render('text', report, styleOf(false), [])).toContain(`Managed by ${name}: Widget shop/w1`);
});

test.for([
  ['a tracking id that was copied from another object', tracking('web:apps/Deployment:shop/web')],
  ['the label that any chart sets', { labels: { 'app.kubernetes.io/instance': 'web' } }],
  ['a name that could pass for a flag', { annotations: helm('--post-renderer=x', 'shop') }],
])('%s does not set managedBy', ([, metadata]) => {
  expect(diagnosisOf(snapshotOf([widget(metadata)])).report.objects[0].managedBy).toBeUndefined();
});

const deletedOperator = operator('ops/widget-operator', [rule('example.com', ['widgets'], ['*'])], {
  gone: true,
});

test('the fix for an uninstalled Helm release is to install it again', () => {
  const labels = { 'helm.sh/chart': 'widgets-1.2.0' };
  const { report } = diagnosisOf(
    snapshotOf([...deletedOperator, widget({ labels, annotations: helm('widgets', 'ops') })]),
  );
  const [{ summary, command }] = report.causes[0].remedies;
  expect(summary).toContain('Helm release ops/widgets (chart widgets-1.2.0): install it with your CHART');
  expect(shellText(command, NO_ROUTE)).toBe(
    'helm install widgets CHART --version=1.2.0 -n ops --create-namespace',
  );
});

test("the object's own release is not taken for its operator's", () => {
  const { report } = diagnosisOf(
    snapshotOf([...deletedOperator, widget({ annotations: helm('web', 'shop') })]),
  );
  expect(report.causes[0].remedies[0].summary).toBe(
    'Reinstall ops/widget-operator so that it can clean up. Use its original manifest or chart.',
  );
});

const bestFix = (manifests) => {
  const [{ summary, command }] = diagnosisOf(snapshotOf(manifests)).report.causes[0].remedies;
  return { summary, command: command && shellText(command, NO_ROUTE) };
};

test('a release whose namespace is terminating is installed in another, and adopts its leftovers', () => {
  const marked = deletedOperator.map((each) => ({
    ...each,
    metadata: { ...each.metadata, annotations: helm('widgets', 'ops') },
  }));
  const closed = terminating(object('v1', 'Namespace', 'ops'), []);
  const { causes } = diagnosisOf(snapshotOf([...marked, closed, widget({})])).report;
  const [{ summary, command }] = causes.find(({ code }) => code === 'controller-missing').remedies;
  expect(summary).toContain('ClusterRole ops-widget-operator and ClusterRoleBinding ops-widget-operator');
  expect(shellText(command, NO_ROUTE)).toBe(
    'helm install widgets CHART -n ops-restored --create-namespace --take-ownership',
  );
});

test("a release is not rolled back just because its name resembles the operator's", () => {
  const record = object('v1', 'Secret', 'ops/sh.helm.release.v1.widget.v2');
  expect(bestFix([...deletedOperator, record, widget({})]).command).toBeUndefined();
});

test.each([
  [{}, true],
  [{ deletionTimestamp: ago(600) }, false],
])('reinstalling a kopf operator is offered only while its CRD is not terminating', (metadata, isOffered) => {
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.com', {
    metadata,
  });
  const stuck = widget({ finalizers: ['kopf.zalando.org/KopfFinalizerMarker'] });
  const { causes } = diagnosisOf(snapshotOf([...deletedOperator, crd, stuck])).report;
  const [{ summary }] = causes.find(({ code }) => code === 'controller-missing').remedies;
  expect(/reinstall/i.test(summary)).toBe(isOffered);
});
