import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { ToolError } from '../core/errors.ts';
import type { Command, Exit, PrivateNetwork, Sandbox } from '../core/sandbox.ts';
import { behindGateway } from './gateway.ts';
import inlet from './inlet.cjs?raw';
import { splice } from './proxy.ts';

/**
 * A private network with its ways out and in. Each of those is served by a command of Belay's own, whose files and
 * processes no other command sees.
 */
export class SharedNetwork {
  readonly #sandbox: Sandbox;
  readonly #network: PrivateNetwork;
  readonly #folder: string;
  readonly #closing = new AbortController();
  readonly #services: Promise<unknown>[] = [];
  /** The commands that are running, each with the proxy's refusals that it has been told of. */
  readonly #told = new Map<Command, Set<string>>();

  /** `folder` is a private one of the host, which the caller removes. */
  static async open(sandbox: Sandbox, folder: string): Promise<SharedNetwork> {
    const shared = new SharedNetwork(sandbox, (await sandbox.openNetwork?.()) as PrivateNetwork, folder);
    if (typeof sandbox.network === 'object') {
      const gateway = { argv: ['bash', '-c', 'echo ready; exec sleep 2147483647'], network: sandbox.network };
      await shared.#serve(gateway, shared.#closing.signal).catch(async (error: unknown) => {
        await shared.close();
        throw error;
      });
    }
    return shared;
  }

  private constructor(sandbox: Sandbox, network: PrivateNetwork, folder: string) {
    this.#sandbox = sandbox;
    this.#network = network;
    this.#folder = folder;
  }

  exec(sandbox: Sandbox, command: Command): Promise<Exit> {
    this.#told.set(command, new Set());
    const joined = { ...command, network: sandbox.network, shared: { ...command.shared, network: this.#network } };
    return sandbox.exec(behindGateway(joined)).finally(() => this.#told.delete(command));
  }

  /** Offers a port on the host's loopback, under the same number if that is free, and gives the number. */
  async open(port: number, until: AbortSignal): Promise<number> {
    const signal = AbortSignal.any([until, this.#closing.signal]);
    const folder = mkdtempSync(join(this.#folder, 'port-'));
    const path = join(folder, 'socket');
    const argv = [this.#network.node, '-e', inlet, path, String(port)];
    await this.#serve({ argv, mounts: [{ path: folder, writable: true }] }, signal);

    const server = createServer({ allowHalfOpen: true, noDelay: true }, (client: Socket) =>
      splice(client, connect({ path, allowHalfOpen: true })),
    );
    const listen = (wanted: number): Promise<unknown> => once(server.listen(wanted, '127.0.0.1'), 'listening');
    await listen(port).catch(() => listen(0));
    const opened = (server.address() as AddressInfo).port;
    if (signal.aborted) server.close();
    signal.addEventListener('abort', () => server.close());
    return opened;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#services);
    await this.#network.close();
  }

  /** Starts a command that says `ready` and then stays. All that comes from it later is a refusal of the proxy. */
  #serve(command: Pick<Command, 'argv'> & Partial<Command>, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      let output = '';
      const ended = this.#sandbox.exec({
        ...{ cwd: '/', mounts: [], network: 'none', timeoutMs: Number.POSITIVE_INFINITY, signal, ...command },
        shared: { network: this.#network },
        onOutput: (chunk) => {
          if (output.endsWith('ready\n')) return this.#pass(String(chunk));
          output += chunk;
          if (output.endsWith('ready\n')) resolve();
        },
      });
      this.#services.push(ended.then(() => reject(new ToolError(`The sandbox's network failed. ${output}`.trim()))));
    });
  }

  /** The proxy cannot tell which command it has refused. One in the foreground is the likeliest. */
  #pass(refusal: string): void {
    const foreground = [...this.#told].filter(([command]) => !command.onStarted);
    for (const [command, told] of foreground.length > 0 ? foreground : this.#told) {
      if (!told.has(refusal)) command.onOutput(Buffer.from(refusal));
      told.add(refusal);
    }
  }
}
