// A confined command's only ways out. Where it has a network of its own, these are Unix sockets on the host, which
// bridge.cjs offers inside as ports.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type ListenOptions, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import type { Command, Exit, Port } from '../core/sandbox.ts';
import { LOOPBACK, type Rule, ruleFrom } from './allowlist.ts';
import bridge from './bridge.cjs?raw';
import { notStarted } from './launch.ts';
import { createProxy, splice } from './proxy.ts';

/** Above the ports that Linux hands out by itself. */
const PROXY_PORT = 61_080;
const MOST_CONNECTIONS = 512;
const START_BRIDGE = `
  failure=$("$1" -e "$2" "$3" 2>&1 &)
  [ -z "$failure" ] || { echo "The command could not start: its ports need Node and must be free. $failure"; exit 126; }
  shift 3
  exec "$@"`;

interface Door {
  server: Server;
  at: ListenOptions;
}

interface Gateway {
  /** Empty, and seen by this command alone. */
  folder: string;
  /** How to start Node inside. */
  node: string;
}

/** Serves a command's allowlist and ports while `run` runs it, with `through` as the last words before its own. */
export function withGateway(
  command: Command,
  { folder, node }: Gateway,
  run: (command: Command, through: string[]) => Promise<Exit>,
): Promise<Exit> {
  const rules = rulesOf(command);
  const bridged = portsOf(command).filter(({ to }) => to || command.network !== 'unrestricted');
  const servers = new Map<number, Server>(bridged.map((port) => [port.port, relay(port)]));
  // A gateway that serves a whole network passes on every refusal, since each may be news to another command.
  const refuse = command.shared?.network ? (text: string) => command.onOutput(Buffer.from(text)) : saidOnce(command);
  if (rules) servers.set(PROXY_PORT, createProxy(rules, refuse));
  const doors = [...servers].map(([port, server]) => ({ server, at: { path: join(folder, String(port)) } }));
  const through = ['/bin/sh', '-c', START_BRIDGE, 'belay', node, bridge, folder];
  return serving(command, doors, () => run(proxied(command, PROXY_PORT), through));
}

/** A command that uses the gateway which another one keeps open in their common network. */
export const behindGateway = (command: Command): Command => ({ ...proxied(command, PROXY_PORT), network: 'none' });

/** The same as `withGateway` for a command that shares the host's loopback. `run` must let it reach these ports there, and no others. */
export function withLoopbackGateway(
  command: Command,
  run: (command: Command, ports: number[] | 'all') => Promise<Exit>,
): Promise<Exit> {
  const rules = rulesOf(command);
  const ports = portsOf(command);
  const proxy = rules && createProxy(rules, saidOnce(command));
  const door = (server: Server, port: number): Door => ({ server, at: { host: '127.0.0.1', port } });
  const relays = ports.flatMap((port) => (port.to ? door(relay(port), port.port) : []));
  return serving(command, proxy ? [...relays, door(proxy, 0)] : relays, () => {
    const named = ports.map(({ port }) => port);
    if (!proxy) return run(command, named);
    const { port } = proxy.address() as AddressInfo;
    const isOpen = rules.some((rule) => rule.host === 'localhost' && !rule.port);
    return run(proxied(command, port), isOpen ? 'all' : [...named, port]);
  });
}

const rulesOf = ({ network }: Command): Rule[] | undefined =>
  typeof network === 'object' ? network.allow.flatMap((entry) => ruleFrom(entry) ?? []) : undefined;

/** Programs bypass a proxy for loopback, so an allowlist's entries for it become ports as well. */
function portsOf(command: Command): Port[] {
  const local = (rulesOf(command) ?? []).flatMap(({ host, port }): Port[] =>
    port && port >= 1024 && ['localhost', '127.0.0.1'].includes(host) ? [{ port }] : [],
  );
  return [...local, ...(command.ports ?? [])];
}

function proxied(command: Command, port: number): Command {
  const rules = rulesOf(command);
  return rules ? { ...command, env: { ...proxyVariables(rules, port), ...command.env } } : command;
}

async function serving(command: Command, doors: readonly Door[], run: () => Promise<Exit>): Promise<Exit> {
  const sockets = new Set<Socket>();
  try {
    for (const { server, at } of doors) {
      server.maxConnections = MOST_CONNECTIONS;
      server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
      await once(server.listen(at), 'listening');
    }
    return await run();
  } catch (error) {
    return notStarted(command, messageOf(error));
  } finally {
    for (const { server } of doors) server.close();
    for (const socket of sockets) socket.destroy();
  }
}

const relay = ({ port, to }: Port): Server =>
  createServer({ allowHalfOpen: true }, (client) => {
    const target = connect({
      ...(to ? { path: to } : { host: '127.0.0.1', port, noDelay: true }),
      allowHalfOpen: true,
    });
    client.on('close', () => target.destroySoon());
    splice(client, target);
  });

function saidOnce({ onOutput }: Command): (text: string) => void {
  const said = new Set<string>();
  return (text) => {
    if (!said.has(text)) onOutput(Buffer.from(text));
    said.add(text);
  };
}

function proxyVariables(rules: readonly Rule[], port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  // Loopback is the sandbox's own, for the servers that tests start, unless all of the host's is allowed.
  const bypassed = LOOPBACK.filter((name) => !rules.some((rule) => rule.host === name && !rule.port)).join(',');
  const lower = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: bypassed });
  const upper = lower.map(([name, value]) => [name.toUpperCase(), value]);
  return { ...Object.fromEntries([...lower, ...upper]), NODE_USE_ENV_PROXY: '1' };
}
