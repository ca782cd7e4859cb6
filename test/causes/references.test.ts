import { describe, expect, test } from 'vitest';
import { printed } from '../report/printed.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const kind = (name) => (path, fields) => object('farm.io/v1', name, path, fields);
const [barn, goat, silo] = ['HayBarn', 'Goat', 'Silo'].map(kind);
const stuck = (fields) => terminating(barn('farm/red', fields), ['farm.io/sweep']);
const farmer = operator('ops/farmer', [rule('farm.io', ['*'], ['*']), rule('', ['secrets'], ['get'])]);
const logLine = (level, text, seconds = 5) => `${ago(seconds)} ${level} ${text}`;

function diagnose(manifests, ...log) {
  const snapshot = snapshotOf([...manifests, ...farmer], { logs: { 'ops/farmer': log.join('\n') } });
  return diagnosisOf(snapshot);
}

const verdicts = (...args) =>
  diagnose(...args).report.causes.map(({ code, confidence }) => `${code} ${confidence}`);

const crowdOf = (make, namespace) =>
  Array.from({ length: 2001 }, (_, index) => make(`${namespace}/n${index}`));

/** Drops the bodies of the live objects of `types`, as if only the metadata scan had read them. */
function unread(snapshot, types) {
  for (const each of snapshot.objects)
    if (types.test(each.type) && !each.deletionTimestamp) each.body = undefined;
  for (const read of snapshot.reads) if (types.test(read.type)) read.bodies = false;
  return snapshot;
}

const listsOf = (snapshot, types) =>
  [...diagnosisOf(snapshot).view.wanted.values()].filter(
    ({ ask, type }) => ask === 'bodies' && types.test(type),
  );

describe('a live object that refers to the stuck one', () => {
  const billy = (spec, metadata) => goat('farm/billy', { spec, metadata });

  test.for([
    [{ hayBarnRef: { name: 'red' } }],
    [{ barnRef: 'red' }],
    [{ barn: 'red' }],
    [{ barn: { name: 'red' } }],
    [{ barnRef: { from: { name: 'red' } } }],
    [{ shelter: { winterHayBarnName: 'red' } }],
    [{ barnRefs: [{ name: 'blue' }, { name: 'red' }] }],
    [{ home: { kind: 'HayBarn', apiGroup: 'farm.io', name: 'red' } }],
  ])('by %j is a possible user, which nothing deletes automatically', ([spec]) => {
    const { causes, edges } = diagnose([stuck(), billy(spec)]).report;
    expect(causes).toMatchObject([{ code: 'in-use', confidence: 'possible', subject: { name: 'billy' } }]);
    expect(causes[0].remedies.filter(({ automatic }) => automatic)).toEqual([]);
    expect(edges).toMatchObject([{ type: 'used-by', inferred: true }]);
  });

  test.for([
    ['another namespace', { barnRef: { name: 'red', namespace: 'ranch' } }],
    ['another namespace, in a field beside it', { barnName: 'red', barnNamespace: 'ranch' }],
    ['another API group', { home: { kind: 'HayBarn', apiGroup: 'ranch.io', name: 'red' } }],
    ['another kind', { siloRef: { name: 'red' } }],
    ['no kind', { colourName: 'red' }],
    [
      'its owner',
      { barnName: 'red' },
      { ownerReferences: [{ kind: 'HayBarn', name: 'red', uid: 'HayBarn:farm/red' }] },
    ],
  ])('is not a user if the reference is to %s', ([, spec, metadata]) => {
    expect(verdicts([stuck(), billy(spec, metadata), silo('farm/tall')])).toEqual(['unknown possible']);
  });

  test.for([
    ['ERROR', 'cannot delete farm/red: it is home to 1 goat', 'in-use likely'],
    ['ERROR', 'farm/red has dependents', 'in-use likely'],
    ['INFO', 'keeping farm/red for billy', 'in-use likely'],
    ['INFO', 'reconciling farm/red', 'in-use possible'],
    ['INFO', 'deleting the roof of farm/red', 'unknown possible'],
    [
      'ERROR',
      'farm/red: access denied (using password: YES), 0 tries remaining',
      'controller-error confirmed',
    ],
    ['ERROR', 'farm/red: the broom is broken', 'controller-error confirmed'],
    ['ERROR', 'farm/red: moving goat billy: connection refused', 'controller-error confirmed'],
  ])('and a controller that logs %s %s', ([level, text, verdict]) => {
    expect(verdicts([stuck(), billy({ barnName: 'red' })], logLine(level, text))).toEqual([verdict]);
  });

  test('is searched for with a limited number of lists', () => {
    const crowd = Array.from({ length: 60 }, (_, index) => kind(`Pen${index}`)('farm/p'));
    const snapshot = snapshotOf([stuck(), ...crowd, ...farmer]);
    const lists = listsOf(unread(snapshot, /^pen/), /^pen/);
    expect(lists.length).toBeGreaterThan(10);
    expect(lists.length).toBeLessThanOrEqual(15);
  });

  test('is searched for once per stuck type, however many types are stuck', () => {
    const groups = Array.from({ length: 30 }, (_, index) => `farm${index}.io`);
    const snapshot = snapshotOf(
      groups.flatMap((group, index) => [
        terminating(object(`${group}/v1`, 'Barn', 'farm/red'), [`${group}/sweep`]),
        object(`${group}/v1`, 'Goat', 'farm/billy'),
        object(`${group}/v1`, 'Sheep', 'farm/dolly'),
        ...operator(`ops/farmer${index}`, [rule(group, ['*'], ['*'])]),
      ]),
    );
    const flock = /^(goat|sheep)/;
    expect(listsOf(unread(snapshot, flock), flock)).toHaveLength(60);
  });

  test('is not searched for in namespaces that have no objects of the type', () => {
    const empty = Array.from({ length: 50 }, (_, index) =>
      terminating(barn(`a${index}/b`), ['farm.io/sweep']),
    );
    const snapshot = snapshotOf([...empty, stuck(), billy(), ...crowdOf(goat, 'hill'), ...farmer]);
    expect(listsOf(unread(snapshot, /^goat/), /^goat/)).toMatchObject([{ namespace: 'farm' }]);
  });

  describe('among too many to read', () => {
    const diagnosed = (manifests, log = '') => {
      const all = [stuck(), ...crowdOf(goat, 'farm'), ...manifests, ...farmer];
      return diagnosisOf(unread(snapshotOf(all, { logs: { 'ops/farmer': log } }), /^goat/)).report.causes;
    };
    const tall = silo('farm/tall', { spec: { barnName: 'red' } });

    test('the evidence says that the search was incomplete', () => {
      const [{ code, evidence }] = diagnosed([]);
      expect(code).toBe('unknown');
      expect(evidence.map(({ text }) => text).join()).toContain('Not all goats.farm.io were searched');
    });

    test.for([
      ['1 goat', 'controller-error'],
      ['others', 'in-use'],
    ])('with a user of another kind, and a controller that mentions %s', ([whom, code]) => {
      const log = logLine('ERROR', `cannot delete farm/red: still in use by ${whom}`);
      expect(diagnosed([tall], log)).toMatchObject([{ code }]);
    });

    test("a word that only matches the end of the unread kind's name does not hide a user", () => {
      const all = [stuck(), tall, ...crowdOf(kind('FeedRequest'), 'farm'), ...farmer];
      const logs = { 'ops/farmer': logLine('ERROR', 'request to delete farm/red rejected: still in use') };
      const [cause] = diagnosisOf(unread(snapshotOf(all, { logs }), /^feed/)).report.causes;
      expect(cause).toMatchObject({ code: 'in-use', subject: { name: 'tall' } });
      expect(cause.evidence.at(-1).text).toContain('Not all feedrequests.farm.io were searched');
    });
  });
});

describe('a field of the stuck object that names an absent object', () => {
  const secret = (path, metadata) => object('v1', 'Secret', path, { metadata });
  const tall = silo('farm/tall');

  test.for([
    ['a Secret', { spec: { keySecretRef: { name: 'gate' } } }, []],
    ['an object of the same project', { spec: { siloName: 'squat' } }, [tall]],
  ])('%s may be a prerequisite', ([, fields, others]) => {
    expect(verdicts([stuck(fields), ...others])).toEqual(['prerequisite-missing possible']);
  });

  test.for([
    ['the field is in the status', { status: { siloName: 'squat' } }, [tall]],
    ["the object is in the controller's namespace", { spec: { secretName: 'gate' } }, [secret('ops/gate')]],
    ['the field is only named after a kind', { spec: { silo: 'squat' } }, [tall]],
    ['the kind is an everyday word', { spec: { deploymentName: 'spring' } }, []],
    ['the controller cannot read the type', { spec: { podRef: { name: 'p' } } }, []],
    ["the value is the object's own external name", { spec: { barnName: 'barn-0042' } }, []],
    [
      'the field names absent objects in live objects too',
      { spec: { siloName: 'squat' } },
      [tall, barn('farm/blue', { spec: { siloName: 'round' } })],
    ],
    [
      'live objects own the object that the field names',
      { spec: { secretName: 'red-tls' } },
      [
        barn('farm/blue', { spec: { secretName: 'blue-tls' } }),
        secret('farm/blue-tls', {
          ownerReferences: [{ kind: 'HayBarn', name: 'blue', uid: 'HayBarn:farm/blue' }],
        }),
      ],
    ],
  ])('is not a prerequisite if %s', ([, fields, others]) => {
    expect(verdicts([stuck(fields), ...others])).toEqual(['unknown possible']);
  });

  test('is not a prerequisite if too many live objects of the stuck kind are unread', () => {
    const all = [stuck({ spec: { secretName: 'gate' } }), ...crowdOf(barn, 'farm'), ...farmer];
    const codes = (snapshot) => diagnosisOf(snapshot).report.causes.map(({ code }) => code);
    expect(codes(snapshotOf(all))).toEqual(['prerequisite-missing']);
    expect(codes(unread(snapshotOf(all), /^haybarn/))).toEqual(['unknown']);
  });

  test('is not a prerequisite if the type could not be read', () => {
    const snapshot = snapshotOf([stuck({ spec: { secretName: 'gate' } }), ...farmer], {
      unread: ['secrets'],
    });
    expect(diagnosisOf(snapshot).report.causes).toMatchObject([{ code: 'unknown' }]);
  });

  test.for([
    ['farm/red: cannot read the secret of the vault: 403', 'controller-error confirmed'],
    ['farm/red: cannot load the credentials', 'prerequisite-missing likely'],
    ['farm/red: the broom is broken', 'controller-error confirmed'],
  ])('and the error "%s"', ([text, verdict]) => {
    expect(verdicts([stuck({ spec: { credentialsSecretName: 'gate' } })], logLine('ERROR', text))).toEqual([
      verdict,
    ]);
  });
});

describe('a log line', () => {
  const [first, second] = ['b-1', 'b-2'].map((name) => terminating(barn(`farm/${name}`), ['farm.io/sweep']));
  const edgesOf = (...args) =>
    diagnose(...args).report.edges.map(({ from, to }) => `${from} ${to}`.replace(/\S*\//g, ''));

  test('is about the first object that it names', () => {
    expect(edgesOf([first, second], logLine('INFO', 'HayBarn b-1 is waiting for HayBarn b-2'))).toEqual([
      'b-1 b-2',
    ]);
  });

  test('is not about a same-named object of another kind', () => {
    const namesake = terminating(silo('farm/b-1'), ['farm.io/empty']);
    const { causes } = diagnose([first, namesake], logLine('ERROR', 'emptying Silo farm/b-1 failed')).report;
    expect(causes.find(({ code }) => code === 'controller-error').holds).toEqual(['silos.farm.io/farm/b-1']);
  });

  test.for([
    ['a live object', first, 'failed to feed Goat farm/billy: HayBarn b-1 is being deleted'],
    [
      'an object in a namespace with the same name as the stuck object',
      terminating(barn('farm/farm'), ['farm.io/sweep']),
      'failed to feed Goat "farm/billy" in its HayBarn',
    ],
    [
      'a same-named object of another reconciler',
      first,
      JSON.stringify({ controller: 'goat', namespace: 'farm', name: 'b-1', error: 'no hay' }),
    ],
  ])("about %s is not the stuck object's error", ([, object, text]) => {
    expect(verdicts([object, goat('farm/billy')], `${ago(5)} ${text}`)).toEqual(['unknown possible']);
  });

  test('can name the object under a custom key', () => {
    const line = JSON.stringify({ level: 'error', msg: 'sweeping', shed: 'farm/b-1', error: 'no broom' });
    expect(verdicts([first], `${ago(5)} ${line}`)).toEqual(['controller-error confirmed']);
  });

  test('with an error is not superseded by the start of the next retry', () => {
    const log = [logLine('ERROR', 'sweeping farm/b-1 failed', 400), logLine('INFO', 'reconciling farm/b-1')];
    expect(verdicts([first], ...log)).toEqual(['controller-error confirmed']);
  });

  test('that only warns is superseded by progress, but one that reports a failure is not', () => {
    const after = logLine('INFO', 'farm/b-1 is half swept', 2);
    expect(verdicts([first], logLine('WARN', 'farm/b-1 uses an old field', 9), after)).toEqual([
      'unknown possible',
    ]);
    expect(verdicts([first], logLine('WARN', 'sweeping farm/b-1 failed', 9), after)).toEqual([
      'controller-error confirmed',
    ]);
  });
});

test.for([
  [600, true],
  [7200, false],
])('after %i seconds, advice to wait is %s', ([seconds, suggestsWaiting]) => {
  const old = terminating(barn('farm/red'), ['farm.io/sweep'], { deletionTimestamp: ago(seconds) });
  const [cause] = printed(diagnose([old], logLine('INFO', 'reconciling farm/red')).report.causes);
  expect(/Wait, or read|just be slow/.test(JSON.stringify(cause))).toBe(suggestsWaiting);
  expect(cause.remedies[0].command).toContain('kubectl logs');
});

test.for([
  ['admission webhook "gone.farm.io" denied the request: no', true],
  ['cannot delete its goat: admission webhook "gone.farm.io" denied the request: no', false],
])('after "%s", a dry run that passes leads to a reconcile: %s', ([text, woken]) => {
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'haybarns.farm.io');
  const snapshot = snapshotOf([stuck(), crd, ...farmer], {
    logs: { 'ops/farmer': logLine('ERROR', `farm/red: ${text}`) },
  });
  for (const [key, { ask }] of diagnosisOf(snapshot).view.wanted)
    if (ask === 'dryRun') snapshot.answers.dryRun[key] = { outcome: 'accepted' };
  expect(diagnosisOf(snapshot).report.causes[0].remedies[0].automatic).toBe(woken);
});
