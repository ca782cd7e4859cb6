// The least that any scan has to do: discover the types, download each one's metadata, and drop it.
// Plain JavaScript with no dependencies, so that nothing but Node's own start-up is added.
import { connect } from 'node:http2';

const IN_FLIGHT = 32;
const DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const METADATA = 'application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
// Node's default windows of 64 KB would cost a round trip for every 64 KB.
const WINDOW = 64 << 20;

const { url, ca, token } = JSON.parse(process.env.FLOOR_SERVER);
const session = connect(url, { ca, maxSessionMemory: 256, settings: { initialWindowSize: WINDOW } });
session.once('connect', () => session.setLocalWindowSize(WINDOW));

function get(path, accept, receive) {
  return new Promise((resolve, reject) => {
    session
      .request({ ':path': path, accept, authorization: `Bearer ${token}` })
      .on('response', ({ ':status': status }) => status === 200 || reject(new Error(`${status} for ${path}`)))
      .on('data', receive)
      .on('error', reject)
      .on('end', resolve);
  });
}

async function listsUnder(root) {
  const chunks = [];
  await get(root, DISCOVERY, (chunk) => chunks.push(chunk));
  return JSON.parse(Buffer.concat(chunks)).items.flatMap(({ metadata: { name: group }, versions }) => {
    // This group repeats the core Events.
    if (group === 'events.k8s.io') return [];
    const paths = new Map();
    for (const { version, resources = [] } of versions.toReversed()) {
      for (const { resource, verbs } of resources) {
        if (verbs.includes('list') && verbs.includes('delete'))
          paths.set(resource, [root, group, version, resource].filter(Boolean).join('/'));
      }
    }
    return [...paths.values()];
  });
}

const paths = (await Promise.all(['/api', '/apis'].map(listsUnder))).flat();
const queue = paths.values();
let bytes = 0;
await Promise.all(
  Array.from({ length: IN_FLIGHT }, async () => {
    for (const path of queue) await get(path, METADATA, (chunk) => (bytes += chunk.length));
  }),
);
session.destroy();
console.log(JSON.stringify({ types: paths.length, bytes }));
