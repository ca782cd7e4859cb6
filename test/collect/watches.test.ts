import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { countWatches } from '../../src/collect/watches.ts';
import { ApiError } from '../../src/kube/api-error.ts';
import { deletedOperator, diagnoseAndPlan, widget, widgetSnapshot } from '../attribution/builders.ts';

// The baseline type is PodTemplates. Normally only the garbage collector watches it, and `control` is its watch count.
// `open` is the watch count of Widgets, the type of the stuck object.

const metricsOf = (started, { open, control = 1 }) => [
  `process_start_time_seconds ${started}`,
  `apiserver_longrunning_requests{group="",resource="podtemplates",scope="cluster",verb="WATCH"} ${control}`,
  `apiserver_longrunning_requests{group="acme.io",resource="widgets",scope="cluster",verb="WATCH"} ${open}`,
];
const identity = (name, label = 'apiserver.kubernetes.io/identity') => ({
  metadata: { name, labels: { [label]: 'kube-apiserver' } },
  spec: { renewTime: new Date().toISOString() },
});
const twoServers = [identity('a'), identity('b')];
const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
/** Returns kube-controller-manager's Lease. `led` is the leader's time in office, and `skew` its clock's lag, in seconds. */
const manager = (age, { led = 3600, skew = 0 } = {}) => ({
  metadata: { name: 'kube-controller-manager', managedFields: [{ manager: 'leader', time: ago(age) }] },
  spec: {
    holderIdentity: 'leader_1',
    leaseDurationSeconds: 15,
    acquireTime: ago(age + skew + led),
    renewTime: ago(age + skew),
  },
});
const timeout = new ApiError('timed out', { status: 0, reason: 'Timeout' });
const oneAddress = {
  metadata: { name: 'kubernetes', namespace: 'default' },
  endpoints: [{ addresses: ['127.0.0.1'], conditions: { ready: true } }],
};

/** `answer` gives the metrics of the server that the nth connection reaches. */
async function count(lists, answer, manifests = [widget()], scanEnded = undefined) {
  let connections = 0;
  const reader = {
    async list({ resource }) {
      if (lists[resource] === timeout) throw timeout;
      return { items: lists[resource] ?? [] };
    },
    async metrics(_, onAnswer) {
      const lines = await answer(++connections);
      onAnswer();
      return lines;
    },
  };
  const counts = await countWatches(reader, Date.now(), undefined, scanEnded);
  return {
    connections,
    verdict: diagnoseAndPlan(
      widgetSnapshot(manifests, { ...counts, expected: counts.expected ?? 0 }),
    ).verdicts.join(),
  };
}

test.concurrent('a server that responded only while a watch was being reopened proves nothing', async () => {
  const { verdict } = await count({ leases: twoServers }, (n) =>
    n === 2 ? metricsOf(2000, { open: 0 }) : metricsOf(1000, { open: 1 }),
  );
  expect(verdict).toBe('controller-missing possible no-proof');
});

test.concurrent.for([
  [
    'shares its Lease with the first server, which has no garbage collector watch',
    { leases: [identity('a'), manager(0)] },
    0,
  ],
  ['shares an address with the first server, and there are no Leases', { endpointslices: [oneAddress] }, 1],
])("the controller's server is found although it %s", async ([, lists, control]) => {
  const { verdict } = await count(lists, (n) =>
    n % 5 === 0 ? metricsOf(2000, { open: 2 }) : metricsOf(1000, { open: control, control }),
  );
  expect(verdict).toBe('unknown possible sign-of-life');
});

test.concurrent('a single server with its Lease and the garbage collector needs only 4 connections', async () => {
  expect(await count({ leases: [identity('a')] }, () => metricsOf(1000, { open: 1 }))).toEqual({
    connections: 4,
    verdict: 'controller-missing confirmed unwatched',
  });
});

test.concurrent.for([
  ['has expired', 60, 'controller-missing confirmed unwatched'],
  ['is renewed', 0, 'controller-missing possible no-proof'],
])(
  "no server shows the garbage collector, and kube-controller-manager's Lease %s",
  async ([, age, wanted]) => {
    const leases = [identity('a'), manager(age)];
    const { verdict } = await count({ leases }, () => metricsOf(1000, { open: 0, control: 0 }));
    expect(verdict).toBe(wanted);
  },
);

test.concurrent.for([
  ['has run for an hour', 1, [0], 'controller-missing confirmed unwatched'],
  ['has run for an hour, by a slow clock', 1, [0, { skew: 600 }], 'controller-missing confirmed unwatched'],
  ['has just started', 1, [0, { led: 5 }], 'controller-missing possible no-proof'],
  [
    'has just started, by a slow clock',
    1,
    [0, { led: 5, skew: 600 }],
    'controller-missing possible no-proof',
  ],
  [
    'has just started, and nothing watches the type',
    0,
    [0, { led: 5 }],
    'controller-missing confirmed unwatched',
  ],
  ['is down', 1, [60], 'controller-missing possible no-proof'],
])('the baseline has one watch, and kube-controller-manager %s', async ([, open, lease, wanted]) => {
  const { verdict } = await count({ leases: [identity('a'), manager(...lease)] }, () =>
    metricsOf(1000, { open }),
  );
  expect(verdict).toBe(wanted);
});

test.concurrent('a server that is no longer listed at a recount still has to respond', async () => {
  const lists = { leases: twoServers };
  const { verdict } = await count(lists, (n) => {
    if (n > 2) lists.leases = [identity('a')];
    return metricsOf(1000, { open: 1, control: n === 1 ? 0 : 1 });
  });
  expect(verdict).toBe('controller-missing possible no-proof');
});

test.concurrent("the garbage collector's server is sought although a slow clock stamped the leader's Lease", async () => {
  const leases = [identity('a'), manager(20, { skew: -20 })];
  const { verdict } = await count({ leases }, (n) =>
    n % 5 === 0 ? metricsOf(2000, { open: 2 }) : metricsOf(1000, { open: 0, control: 0 }),
  );
  expect(verdict).toBe('unknown possible sign-of-life');
});

test.concurrent('no watch is attributed to a garbage collector whose Lease expired during the scan', async () => {
  const leases = [identity('a'), manager(14.5)];
  const { verdict } = await count({ leases }, () => metricsOf(1000, { open: 1 }), [widget()], sleep(1000));
  expect(verdict).toBe('controller-missing possible no-proof');
});

test.concurrent('a leader that takes over during the count hides no controller', async () => {
  const lists = { leases: [identity('a'), manager(14)] };
  const { verdict } = await count(lists, (n) => {
    if (n > 2) lists.leases = [identity('a'), manager(0, { led: 1 })];
    return metricsOf(1000, { open: 1, control: n > 2 ? 1 : 0 });
  });
  expect(verdict).toBe('controller-missing possible no-proof');
});

test.concurrent.for([
  ['their Leases show more servers', twoServers],
  [
    'their Leases show more servers, as in 1.26',
    ['a', 'b'].map((name) => identity(name, 'k8s.io/component')),
  ],
  ['their Leases cannot be read', timeout],
])('a load balancer that always picks the same server proves nothing, if %s', async ([, leases]) => {
  const { verdict } = await count({ leases, endpointslices: [oneAddress] }, () =>
    metricsOf(1000, { open: 1 }),
  );
  expect(verdict).toBe('controller-missing possible no-proof');
});

test.concurrent.for([1, 2, 5, 8])(
  'a high watch count outranks a deleted workload, although connection %i fails',
  async (failing) => {
    const moved = [
      widget({ by: 'widget-operator' }),
      deletedOperator('ops/widget-operator', 'widget-operator'),
    ];
    const answer = (n) => (n === failing ? Promise.reject(timeout) : metricsOf(1000, { open: 2 }));
    expect((await count({ endpointslices: [oneAddress] }, answer, moved)).verdict).toBe(
      'unknown possible sign-of-life',
    );
  },
);

test.concurrent.for([
  ['is no sign of a controller', 1, 'controller-missing confirmed unwatched'],
  ['hides no controller', 2, 'unknown possible sign-of-life'],
])("the garbage collector's reopening of its baseline watch %s", async ([, open, wanted]) => {
  const counts = [1, 2, 3, 4].map((reopening) =>
    count({ leases: [identity('a')] }, (n) => metricsOf(1000, { open, control: n === reopening ? 0 : 1 })),
  );
  expect((await Promise.all(counts)).map(({ verdict }) => verdict)).toEqual(Array(4).fill(wanted));
});

test.concurrent.for([
  ['a baseline watch that has ended', (n) => ({ open: 1, control: n === 1 ? 1 : 0 })],
  ['a garbage collector that is starting', (n) => ({ open: n > 6 ? 2 : 1, control: n > 2 ? 1 : 0 })],
  ['an intermittent baseline watch', (n) => ({ open: 1, control: n % 2 })],
])('%s hides no controller', async ([, countsAt]) => {
  const { verdict } = await count({ leases: [identity('a')] }, (n) => metricsOf(1000, countsAt(n)));
  expect(verdict).toBe('unknown possible sign-of-life');
});

test.concurrent('a low count proves nothing if the second pass fails', async () => {
  const answer = (n) => (n > 2 ? Promise.reject(timeout) : metricsOf(1000, { open: 1 }));
  expect(await count({ leases: [identity('a')] }, answer)).toEqual({
    connections: 4,
    verdict: 'controller-missing possible no-proof',
  });
});

test.concurrent('the count ends although each answer seems to come from a new server', async () => {
  const { verdict } = await count({ endpointslices: [oneAddress] }, (n) => metricsOf(1000 + n, { open: 1 }));
  expect(verdict).toBe('controller-missing possible no-proof');
});

test.concurrent('a low count proves nothing while some connections fail', async () => {
  const answer = (n) => (n % 2 ? metricsOf(1000, { open: 1 }) : Promise.reject(timeout));
  expect((await count({ endpointslices: [oneAddress] }, answer)).verdict).toBe(
    'controller-missing possible no-proof',
  );
});

test.concurrent('every address is sought although the Leases cannot be read', async () => {
  const endpoints = [1, 2, 3].map((n) => ({ addresses: [`127.0.0.${n}`], conditions: { ready: true } }));
  const lists = { leases: timeout, endpointslices: [{ ...oneAddress, endpoints }] };
  const answer = (n) => (n % 9 === 0 ? metricsOf(3000, { open: 2 }) : metricsOf(1000 + (n % 2), { open: 1 }));
  expect((await count(lists, answer)).verdict).toBe('unknown possible sign-of-life');
});

describe.concurrent('a count that overlaps the scan', () => {
  const lone = { leases: [identity('a')] };
  const scanned = Promise.resolve();
  const idleServer = metricsOf(2000, { open: 0, control: 0 });

  test('a single server needs only 4 connections', async () => {
    expect(await count(lone, () => metricsOf(1000, { open: 1 }), undefined, scanned)).toEqual({
      connections: 4,
      verdict: 'controller-missing confirmed unwatched',
    });
  });

  test('a watch that is being reopened in the first pass is seen in the second', async () => {
    const reopened = performance.now() + 200;
    const answer = () => metricsOf(1000, { open: performance.now() < reopened ? 1 : 2 });
    expect((await count(lone, answer, undefined, scanned)).verdict).toBe('unknown possible sign-of-life');
  });

  test('a server that answered only once proves nothing', async () => {
    const answer = (n) => (n === 2 ? idleServer : metricsOf(1000, { open: 1 }));
    const { verdict } = await count({ leases: twoServers }, answer, undefined, scanned);
    expect(verdict).toBe('controller-missing possible no-proof');
  });

  test.for([
    [5, 'after a failed connection', 1],
    [15, 'after many tries', 0],
  ])("the controller's server is found at connection %i, %s", async ([found, , failing]) => {
    const moved = [
      widget({ by: 'widget-operator' }),
      deletedOperator('ops/widget-operator', 'widget-operator'),
    ];
    const answer = (n) => {
      if (n === failing) return Promise.reject(timeout);
      return n === found ? metricsOf(2000, { open: 1, control: 0 }) : metricsOf(1000, { open: 1 });
    };
    const { verdict } = await count({ leases: twoServers }, answer, moved, scanned);
    expect(verdict).toBe('unknown possible sign-of-life');
  });

  test('a watch is seen after it moves to a server that has already responded', async () => {
    // Connections 2 and 4 go to the server that the watch has left by the time it answers.
    const answer = async (n) => {
      if (n === 2 || n === 4) await sleep(800);
      return n % 2 === 0 ? idleServer : metricsOf(1000, { open: n > 4 ? 2 : 1 });
    };
    const { verdict } = await count({ leases: twoServers }, answer, undefined, scanned);
    expect(verdict).toBe('unknown possible sign-of-life');
  });

  test('two counts taken at the same moment are one sample, though they arrive apart', async () => {
    // The second server is first reached by connections 5 and 6, while its watch is being reopened.
    const answer = async (n) => {
      if (n === 6) await sleep(400);
      if (n === 5 || n === 6) return idleServer;
      return n === 8 ? metricsOf(2000, { open: 1, control: 0 }) : metricsOf(1000, { open: 1 });
    };
    const { verdict } = await count({ leases: twoServers }, answer, undefined, scanned);
    expect(verdict).toBe('unknown possible sign-of-life');
  });

  function slowScan() {
    const scan = { hasEnded: false };
    scan.ended = sleep(1500).then(() => {
      scan.hasEnded = true;
    });
    return scan;
  }

  test('a controller that starts to watch late in a slow scan is seen', async () => {
    const scan = slowScan();
    const answer = () => metricsOf(1000, { open: scan.hasEnded ? 2 : 1 });
    expect(await count(lone, answer, undefined, scan.ended)).toEqual({
      connections: 4,
      verdict: 'unknown possible sign-of-life',
    });
  });

  test('a server that joins during the scan has to respond', async () => {
    const scan = slowScan();
    const lists = {
      get leases() {
        return scan.hasEnded ? twoServers : lone.leases;
      },
    };
    const { verdict } = await count(lists, () => metricsOf(1000, { open: 1 }), undefined, scan.ended);
    expect(verdict).toBe('controller-missing possible no-proof');
  });

  test('a server that was asked only during the scan proves nothing, however late it answers', async () => {
    const scan = slowScan();
    let connections = 0;
    const reader = {
      list: async ({ resource }) => ({ items: resource === 'leases' ? twoServers : [] }),
      async metrics(_, onAnswer) {
        const n = ++connections;
        // Each server answers its two connections well apart.
        if (n === 2) await scan.ended;
        if (n % 2 === 0) await sleep(400);
        onAnswer();
        return n <= 2 ? idleServer : metricsOf(1000, { open: 1 });
      },
    };
    const counts = await countWatches(reader, Date.now(), undefined, scan.ended);
    expect(diagnoseAndPlan(widgetSnapshot([widget()], counts)).verdicts).toEqual([
      'controller-missing possible no-proof',
    ]);
  });
});
