import { readFileSync } from 'node:fs';
import { createServer, get } from 'node:https';
import { hostname } from 'node:os';
import { json } from 'node:stream/consumers';

// A program that knows nothing of the lab. It has only what a pod has: arguments, variables, volumes and a token.

const [greeting, exitCode] = process.argv.slice(2);
console.log(`${greeting} from ${hostname()}`);
if (exitCode) process.exit(Number(exitCode));

const account = (file) => readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${file}`, 'utf8');
const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
const identity = { ca: account('ca.crt'), headers: { authorization: `Bearer ${account('token')}` } };
get(`https://${host}:${port}/api/v1/namespaces/${account('namespace')}/secrets`, identity, async (reply) =>
  console.log((await json(reply)).message),
);

function answer({ url, headers }, review) {
  if (url.startsWith('/apis/')) {
    const groupVersion = url.split('/').slice(2, 4).join('/');
    return { kind: 'APIResourceList', groupVersion, resources: [], user: headers['x-remote-user'] };
  }
  if (!review) return {};
  const { apiVersion, kind, request } = review;
  const message = `${greeting}, ${readFileSync('/etc/greeter/motto', 'utf8')}`;
  const response =
    kind === 'ConversionReview'
      ? {
          result: { status: 'Success' },
          convertedObjects: request.objects.map((object) => ({
            ...object,
            apiVersion: request.desiredAPIVersion,
            spec: { message },
          })),
        }
      : { allowed: false, status: { message } };
  return { apiVersion, kind, response: { uid: request.uid, ...response } };
}

const serving = (file) => readFileSync(`/tmp/serving-certs/${file}`);
createServer({ cert: serving('tls.crt'), key: serving('tls.key') }, async (incoming, outgoing) => {
  const review = await json(incoming).catch(() => undefined);
  outgoing.setHeader('content-type', 'application/json').end(JSON.stringify(answer(incoming, review)));
}).listen(9443);

process.on('SIGTERM', () => {
  console.log('stopping');
  process.exit(0);
});
