import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { createAuthority } from '../cluster/control-plane/certificates.ts';
import { json, listen, scratch, serve } from './mock-server.ts';

export const jwt = (exp) =>
  [{}, { exp }, {}].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');

/**
 * Starts the services between a client and a cluster: TLS, proxies and an OIDC provider. The response to /version
 * describes how the request arrived, in `platform`, the only field in which kubectl prints arbitrary text.
 */
export async function startGateway() {
  const files = scratch();
  const authority = await createAuthority(files.directory);
  const certificate = await authority.server('api.test');
  const clients = { ca: authority.cert, requestCert: true, rejectUnauthorized: false };
  const tunnels = new Map();

  function handle(response, { path, headers, headersDistinct, body, peer }) {
    const [, first] = path.split('/');
    if (path.endsWith('/openid-configuration')) {
      json(response, { token_endpoint: `https://${headers.host}/${first}/token` });
    } else if (path.endsWith('/token')) {
      const form = new URLSearchParams(body);
      const known = {
        basic: headers.authorization === `Basic ${btoa('my-cli:s%3A_1')}`,
        form: form.get('client_secret') === 's:_1',
        public: form.get('client_id') === 'my-cli' && !form.has('client_secret'),
      }[first];
      const tokens = { access_token: 'a', token_type: 'Bearer', id_token: jwt(4e9) };
      json(response, known ? tokens : { error: 'invalid_client' }, known ? 200 : 401);
    } else if (/^\d+$/.test(first)) {
      response.writeHead(Number(first), { location: '/moved/version' }).end();
    } else {
      const identity = Object.entries(headersDistinct).filter(([name]) => /^(authoriz|imperson)/.test(name));
      const via = tunnels.get(response.socket.remotePort);
      const seen = { path, peer, via, ...Object.fromEntries(identity) };
      json(response, { major: '1', minor: '34', gitVersion: 'v1.34.0', platform: JSON.stringify(seen) });
    }
  }
  const secure = await serve(handle, { ...certificate, ...clients });

  // Every proxy connects to the same server, whichever name it is asked for.
  function splice(socket, via) {
    const upstream = net.connect(secure.port, '127.0.0.1', () => tunnels.set(upstream.localPort, via));
    socket.pipe(upstream.on('error', () => {})).pipe(socket);
  }
  const connectProxy = (server) =>
    listen(
      server.on('connect', ({ url }, socket) =>
        socket.write('HTTP/1.1 200 OK\r\n\r\n', () => splice(socket, `CONNECT ${url}`)),
      ),
    );
  const socks = net.createServer((socket) =>
    socket.once('data', async () => {
      socket.write(Buffer.from([5, 0]));
      const [request] = await once(socket, 'data');
      socket.write(Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]));
      splice(socket, `SOCKS ${request.subarray(5, -2)}`);
    }),
  );

  return {
    ...files,
    url: secure.url,
    ca: authority.certFile,
    alice: await authority.user('alice'),
    plainUrl: (await serve(handle)).url,
    belowIntermediateUrl: (await serve(handle, belowIntermediate(files.directory))).url,
    httpProxy: `http://127.0.0.1:${(await connectProxy(http.createServer())).port}`,
    httpsProxy: `https://127.0.0.1:${(await connectProxy(https.createServer(certificate))).port}`,
    socksProxy: `socks5://127.0.0.1:${(await listen(socks)).port}`,
  };
}

/** Leaves intermediate.crt in the directory. */
function belowIntermediate(directory) {
  const issue = (name, signer, extension) => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key`;
    const line = `req -x509 ${key} -subj /CN=${name} -CA ${signer}.crt -CAkey ${signer}.key -addext ${extension} -out ${name}.crt`;
    execFileSync('openssl', line.split(' '), { cwd: directory, stdio: 'pipe' });
  };
  issue('intermediate', 'ca', 'keyUsage=keyCertSign');
  issue('leaf', 'intermediate', 'subjectAltName=IP:127.0.0.1');
  return { cert: readFileSync(join(directory, 'leaf.crt')), key: readFileSync(join(directory, 'leaf.key')) };
}
