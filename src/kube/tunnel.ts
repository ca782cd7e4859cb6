import { once } from 'node:events';
import type { Agent } from 'node:http';
import { connect, isIP, isIPv6, type Socket } from 'node:net';
import { unescape as decodePercent } from 'node:querystring';
import type { SecureContext } from 'node:tls';
import { promisify } from 'node:util';
import { HttpProxyAgent } from 'hpagent';
import { SocksClient } from 'socks';
import { messageOf } from '../model/errors.ts';
import { hostOf, portOf } from './proxy.ts';

/** Opens a tunnel through a proxy. client-node's proxy agents are not used directly, as they cannot be cancelled. */
export async function openTunnel(
  proxy: URL,
  host: string,
  port: number,
  options: { signal: AbortSignal; secureContext?: SecureContext },
): Promise<Socket> {
  const address = { host: hostOf(proxy), port: portOf(proxy) };
  const [userId, password] = [decodePercent(proxy.username), decodePercent(proxy.password)];
  try {
    if (proxy.protocol.startsWith('socks')) {
      const socket = connect({ ...address, signal: options.signal });
      await once(socket, 'connect');
      await SocksClient.createConnection({
        command: 'connect',
        destination: { host, port },
        existing_socket: socket,
        proxy: { type: 5, ...address, userId, password },
      });
      return socket;
    }
    const request = { ...options, hostname: address.host, headers: {} };
    const agent = new HttpProxyAgent({
      keepAlive: true,
      // hpagent puts `hostname` into SNI, which does not allow an IP address, and throws on a bare % in a password.
      proxy: {
        protocol: proxy.protocol,
        hostname: isIP(address.host) ? '' : address.host,
        port: String(address.port),
        username: encodeURIComponent(userId),
        password: encodeURIComponent(password),
      } as URL,
      proxyRequestOptions: request,
    }) as Agent;
    const target = { host: isIPv6(host) ? `[${host}]` : host, port };
    return (await promisify(agent.createConnection).call(agent, target)) as Socket;
  } catch (error) {
    throw new Error(`proxy ${proxy.host}: ${messageOf(error)}`);
  }
}
