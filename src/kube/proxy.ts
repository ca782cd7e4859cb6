import { isIP } from 'node:net';
import { isInRange } from '../model/cidr.ts';
import { UserError } from '../model/errors.ts';

const DEFAULT_PORTS: Record<string, number> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port || DEFAULT_PORTS[url.protocol]);
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (host.startsWith('127.') && isIP(host) === 4);
}

/** Mirrors Go's httpproxy package. A cluster's `proxy-url` overrides the environment and ignores NO_PROXY. */
export function chooseProxy(
  server: URL,
  proxyUrl: string | undefined,
  env: NodeJS.ProcessEnv,
): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, 'proxy-url');
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = env[variable] || env[variable.toLowerCase()];
  if (!value || isLoopback(hostOf(server))) return undefined;
  const exemptions = (env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',');
  return exemptions.some((rule) => exempts(rule.trim(), server)) ? undefined : parseProxy(value, variable);
}

function parseProxy(value: string, source: string): URL {
  const text = value.includes('://') ? value : `http://${value}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.hostname && url.protocol in DEFAULT_PORTS) return url;
  // Do not quote the value, because it may contain a password.
  throw new UserError(`${source} is not a usable proxy URL.`, 'Use an http://, https:// or socks5:// URL.');
}

function exempts(rule: string, server: URL): boolean {
  if (rule === '*') return true;
  const host = hostOf(server);
  // ipaddr.js would also read `10/8` as a range, which Go does not.
  if (rule.includes('/')) return isIP(rule.replace(/\/\d+$/, '')) !== 0 && isInRange(host, rule);

  const [, name = rule, port] = isIP(rule) ? [] : (/^\[?(.*?)\]?(?::(\d+))?$/.exec(rule) ?? []);
  if (name === '' || (port && Number(port) !== portOf(server))) return false;
  if (isIP(name)) return isInRange(host, `${name}/${isIP(name) === 4 ? 32 : 128}`);
  if (isIP(host)) return false;
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}
