import { invoke } from '../../src/model/command.ts';
import type { Cause, Edge, Report, ReportObject } from '../../src/model/report.ts';

export function object(kind: string, name: string, rest: Partial<ReportObject> = {}): ReportObject {
  return {
    id: name,
    apiVersion: 'example.com/v1',
    kind,
    name,
    uid: `uid-${name}`,
    deletionTimestamp: '2026-03-01T11:18:00Z',
    finalizers: ['example.com/cleanup'],
    state: 'stuck',
    causes: ['c1'],
    ...rest,
  };
}

export function edge(from: string, to: string, type: Edge['type'] = 'owns'): Edge {
  return { from, to, type, inferred: false };
}

export function cause(holds: string[], rest: Partial<Cause> = {}): Cause {
  return {
    id: 'c1',
    key: '7f3a9c',
    code: 'controller-missing',
    confidence: 'likely',
    summary: 'Nothing runs as ServiceAccount ops/widget-operator any more.',
    subject: { kind: 'ServiceAccount', namespace: 'ops', name: 'widget-operator' },
    evidence: [{ text: 'Its Lease last renewed 42m ago.', source: 'Lease ops/widget-lock' }],
    ruledOut: ['ops/gadget-operator runs, but may not update Widgets.'],
    finalizers: ['example.com/cleanup'],
    holds,
    blocks: holds,
    disksAtRisk: 0,
    remedies: [
      { summary: 'Run the operator again.', risk: 'repair', automatic: false },
      {
        summary: 'Remove the finalizer.',
        risk: 'skip-cleanup',
        loses: 'Whatever the operator would have cleaned up.',
        command: invoke(
          'kubectl',
          ...'-n shop patch widget w1 --type json -p'.split(' '),
          '[{"op":"remove","path":"/metadata/finalizers/0"}]',
        ),
        automatic: true,
      },
    ],
    ...rest,
  };
}

export function report(rest: Partial<Report> = {}): Report {
  return {
    schemaVersion: 1,
    source: { type: 'cluster', context: 'ci', serverVersion: 'v1.34.3', observedAt: '2026-03-01T12:00:00Z' },
    scope: { description: 'all namespaces', arguments: [] },
    coverage: { complete: true, typesRead: 60, typesTotal: 60, gaps: [] },
    objects: [],
    edges: [],
    causes: [],
    temporaryChanges: [],
    disksAtRisk: [],
    ...rest,
  };
}

export const clean = report();

export const incomplete = report({
  coverage: {
    complete: false,
    typesRead: 59,
    typesTotal: 60,
    gaps: [
      { resource: 'secrets', reason: 'forbidden', message: 'Listing was denied.', needs: 'list secrets' },
    ],
  },
});

/** A namespace with two causes, an inferred edge, a live blocker, a gap and a temporary change. */
export const shop = report({
  coverage: incomplete.coverage,
  objects: [
    object('Namespace', 'shop', { apiVersion: 'v1', finalizers: ['kubernetes'], causes: ['c1', 'c2'] }),
    object('Store', 'main', { namespace: 'shop' }),
    object('Widget', 'w1', { namespace: 'shop' }),
    object('PersistentVolumeClaim', 'data', { namespace: 'shop', causes: ['c2'] }),
    object('Pod', 'db-0', { namespace: 'shop', state: 'live', deletionTimestamp: undefined, causes: [] }),
  ],
  edges: [
    edge('shop', 'main', 'contains'),
    edge('shop', 'data', 'contains'),
    { from: 'main', to: 'w1', type: 'refers-to', inferred: true, via: 'status.widgets' },
    edge('data', 'db-0', 'used-by'),
  ],
  causes: [
    cause(['w1'], { blocks: ['shop', 'main', 'w1'] }),
    cause(['data'], {
      id: 'c2',
      key: '20b1e4',
      code: 'in-use',
      confidence: 'confirmed',
      summary: 'Pod shop/db-0 still mounts the claim.',
      subject: { kind: 'Pod', namespace: 'shop', name: 'db-0' },
      evidence: [{ text: 'Volume "data" names the claim.', source: 'spec.volumes[0]' }],
      ruledOut: [],
      finalizers: ['kubernetes.io/pvc-protection'],
      blocks: ['shop', 'data'],
      remedies: [
        {
          summary: 'Delete the pod.',
          risk: 'data-loss',
          command: invoke('kubectl', '-n', 'shop', 'delete', 'pod', 'db-0'),
          automatic: true,
        },
      ],
    }),
  ],
  temporaryChanges: [
    {
      object: { kind: 'RoleBinding', namespace: 'shop', name: 'stuckctl-k3x9' },
      summary: 'Lets ops/widget-operator update Widgets.',
      run: 'k3x9',
      expiresAt: '2026-03-01T11:50:00Z',
      abandoned: true,
    },
  ],
});

function names(size: number): string[] {
  return Array.from({ length: size }, (_, index) => `w${index}`);
}

export function wide(size: number): Report {
  const ids = names(size);
  return report({
    objects: [object('Namespace', 'shop'), ...ids.map((id) => object('Widget', id, { namespace: 'shop' }))],
    edges: ids.map((id) => edge('shop', id, 'contains')),
    causes: [cause(ids, { blocks: ['shop', ...ids] })],
  });
}

export function chain(size: number, kindAt: (index: number) => string = () => 'Widget'): Report {
  const ids = names(size);
  return report({
    objects: ids.map((id, index) => object(kindAt(index), id)),
    edges: ids.slice(1).map((id, index) => edge(`w${index}`, id)),
    causes: [cause(ids.slice(-1), { blocks: ids })],
  });
}

export function ring(size: number): Report {
  const { objects, edges } = chain(size);
  return report({
    objects,
    edges: [...edges, edge(`w${size - 1}`, 'w0')],
    causes: [cause(names(size), { code: 'ownership-cycle', subject: { kind: 'Widget', name: 'w0' } })],
  });
}

/** Every object waits on every other, and none are alike. */
export function tangle(size: number): Report {
  const ids = names(size);
  return { ...chain(size, (index) => `Kind${index}`), edges: ids.flatMap((a) => ids.map((b) => edge(a, b))) };
}

export function manyCauses(size: number): Report {
  const ids = names(size);
  return report({
    objects: ids.map((id, index) => object('Widget', id, { causes: [`c${index + 1}`] })),
    causes: ids.map((id, index) => cause([id], { id: `c${index + 1}` })),
  });
}

export const large: Record<string, () => Report> = {
  '10,000 similar objects': () => wide(10_000),
  'a chain 10,000 deep': () => chain(10_000),
  'a chain of 10,000 kinds': () => chain(10_000, (index) => `Kind${index}`),
  'a cycle of 10,000': () => ring(10_000),
  'a complete graph': () => tangle(100),
  '2,000 causes': () => manyCauses(2000),
};
