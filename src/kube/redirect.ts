import { ApiError } from './api-error.ts';
import { type Exchange, exchange, type Failure } from './exchange.ts';

/** The same limit as Go's http.Client. */
const MAX_REDIRECTS = 10;

/** Sends one attempt and follows a gateway's redirects, all within one deadline. */
export async function exchangeFollowing<T>(first: Exchange<T>): Promise<{ value: T } | Failure> {
  const { origin } = new URL(first.endpoint.server);
  // On 301, 302 and 303, Go turns a write into a GET, whose response would be mistaken for the write's.
  const followed = first.method === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
  const deadline = performance.now() + first.timeoutMs;
  let request = first;
  for (let hops = 0; ; hops++) {
    const outcome = await exchange(request);
    if ('value' in outcome || !outcome.location || !followed.includes(outcome.error.status)) return outcome;
    const refuse = (why: string): Failure => ({ ...outcome, error: new ApiError(why, outcome.error) });
    const from = new URL(origin + request.path);
    const to = URL.parse(outcome.location, from.href);
    if (to?.origin !== origin) return refuse(`redirected to another origin, ${to?.origin ?? 'not a URL'}`);
    if (hops === MAX_REDIRECTS) return refuse('too many redirects');
    // Restore the query. Without it, a dry run would become a real write, and a selector would match everything.
    for (const [key, value] of from.searchParams) {
      if (to.searchParams.get(key) !== value) to.searchParams.set(key, value);
    }
    const timeoutMs = Math.max(1, Math.round(deadline - performance.now()));
    request = { ...first, path: to.pathname + to.search, timeoutMs };
  }
}
