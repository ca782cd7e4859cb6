// client-node's generated APIs build only access reviews, the user lookup, log reads, scaling and grants. Other
// requests use raw JSON, because they apply to any type and a model drops unknown fields. Lists use our own decoder,
// because client-node keeps a whole list in memory as JSON.

import { createConfiguration } from '@kubernetes/client-node/dist/gen/configuration.js';
import { type RequestContext, ResponseContext } from '@kubernetes/client-node/dist/gen/http/http.js';
import { ServerConfiguration } from '@kubernetes/client-node/dist/gen/servers.js';
import { type BodySink, MalformedBody, textSink } from './body.ts';
import type { Request } from './transport.ts';

/** A request factory requires an absolute URL. Only the path and query are used; the transport knows the server. */
export const configuration = createConfiguration({
  baseServer: new ServerConfiguration('https://unused.invalid', {}),
});

/** A method of one of client-node's response processors. */
export type Decoder<Model> = (response: ResponseContext) => Promise<{ data: Model }>;

/** Converts a request built by a client-node request factory to the transport's format. */
export function messageFrom(built: RequestContext): Omit<Request<never>, 'policy' | 'sink'> {
  const { pathname, searchParams } = new URL(built.getUrl());
  return {
    method: built.getHttpMethod(),
    path: pathname,
    query: Object.fromEntries(searchParams),
    accept: built.getHeaders().Accept,
    body: built.getBody()?.toString(),
  };
}

/** Wraps a body as a 200 response. The transport turns every failure into an ApiError, so decoders see no others. */
export function responseOf(text: string, contentType: string): ResponseContext {
  const body = { text: async () => text, binary: async () => Buffer.from(text) };
  return new ResponseContext(200, { 'content-type': contentType }, body);
}

/** Decodes during the attempt, so that a truncated response is retried, or marks a write as uncertain. */
export function modelSink<Model>(decode: Decoder<Model>): BodySink<Promise<Model>> {
  const { write, end } = textSink();
  return {
    write,
    async end() {
      const { data } = await decode(responseOf(end(), 'application/json')).catch(() => {
        // The parser's own message quotes the body.
        throw new MalformedBody('the response is not complete JSON');
      });
      return data;
    },
  };
}
