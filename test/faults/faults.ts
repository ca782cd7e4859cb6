import { pass } from './proxy.ts';

const answer =
  (status, type, body, headers) =>
  ({ response }) =>
    response.writeHead(status, { 'content-type': type, ...headers }).end(body);
const page = (status, title) =>
  answer(
    status,
    'text/html',
    `<html><head><title>${title}</title></head><body><h1>${title}</h1></body></html>`,
  );
const reset = ({ response }) => response.destroy();

async function hangInBody({ forward, response }) {
  const { status, headers, body } = await forward();
  response.writeHead(status, headers);
  await new Promise((resolve) => response.write(body.subarray(0, body.length >> 1), resolve));
}

/** The ways in which the proxy can answer a call wrongly. */
export const faults = {
  throttled: answer(429, 'text/plain', 'Too many requests, please try again later.\n', {
    'retry-after': '1',
  }),
  plainError: answer(500, 'text/plain', 'Internal Server Error\n'),
  unavailable: answer(503, 'text/plain', 'no healthy upstream'),
  badGateway: page(502, '502 Bad Gateway'),
  /** A gateway that has lost its route. This says nothing about the object. */
  noRoute: page(404, '404 Not Found'),
  firewall: page(403, 'Request blocked'),
  signInPage: page(200, 'Sign in'),
  emptyJson: answer(200, 'application/json', '{}'),
  reset,
  silence() {},
  hangInBody,
  async resetInBody(call) {
    await hangInBody(call);
    reset(call);
  },
  /** Sends half of the body, framed as if it were complete. */
  async truncated({ forward, response }) {
    const { status, headers, body } = await forward();
    response.writeHead(status, { 'content-type': headers['content-type'] });
    response.end(body.subarray(0, body.length >> 1));
  },
  /** Forwards the call with a bad token, so that the 401 is the API server's own. */
  expiredToken(call) {
    call.headers.authorization = 'Bearer expired';
    return pass(call);
  },
};

/** The API server acts on the request, and the client gets `instead`. */
export const replyLost =
  (instead = reset) =>
  async (call) => {
    call.lostStatus = (await call.forward()).status;
    await instead(call);
  };
