import { readFileSync, statSync } from 'node:fs';

const writeVerbs = ['create', 'update', 'patch', 'delete', 'deletecollection'];

export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted'],
  rules: [
    { level: 'None', users: ['harness', 'system:apiserver', 'system:kube-controller-manager'] },
    { level: 'None', userGroups: ['system:serviceaccounts:kube-system'] },
    {
      level: 'None',
      userGroups: ['system:serviceaccounts'],
      verbs: ['update'],
      resources: [{ group: 'coordination.k8s.io' }],
    },
    // Bodies are needed to tell a dry-run delete from a real one.
    { level: 'Request', verbs: writeVerbs },
    { level: 'Metadata' },
  ],
};

/** Reads the API server's audit log. `toolUsers` are the users whose kubeconfigs were handed out. */
export function readAudit(file, toolUsers) {
  function all(mark = 0) {
    const lines = readFileSync(file).subarray(mark).toString().split('\n');
    // The server may be in the middle of the last line, as it may have been at the mark.
    const whole = lines.slice(0, -1).filter((line) => line.startsWith('{"kind":"Event","apiVersion":"audit'));
    return whole.map((line) => summarise(JSON.parse(line)));
  }
  const requests = (mark) => all(mark).filter((request) => toolUsers.has(request.user));
  return {
    mark: () => statSync(file).size,
    /** Requests by the tool and by the stand-in operators. */
    all,
    /** Requests by the tool. */
    requests,
    /** Requests by the tool that could have changed something, whether or not they were accepted. */
    writes: (mark) => requests(mark).filter((request) => request.write),
  };
}

function summarise(event) {
  const { apiGroup: group = '', resource, subresource, namespace, name } = event.objectRef ?? {};
  const dryRun = isDryRun(event);
  const isReview = resource?.endsWith('reviews') && /^auth(orization|entication)\.k8s\.io$/.test(group);
  return {
    user: event.user.username,
    impersonated: event.impersonatedUser?.username,
    userAgent: event.userAgent,
    verb: event.verb,
    uri: event.requestURI,
    group,
    resource,
    subresource,
    namespace,
    name,
    body: event.requestObject,
    code: event.responseStatus?.code,
    dryRun,
    write: writeVerbs.includes(event.verb) && !dryRun && !isReview,
  };
}

function isDryRun({ verb, requestURI, requestObject }) {
  // A DELETE that has a body ignores its query, so there only the body counts.
  if (verb.startsWith('delete') && requestObject) return requestObject.dryRun?.includes('All') === true;
  return /[?&]dryRun=All(&|$)/.test(requestURI);
}
