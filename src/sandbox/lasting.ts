// One conversation's sandbox. Its commands share their temporary files, their network and their limits. Each still gets
// its own view of the files and its own processes, so that a cover is made anew for each and none can reach another's.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Command, Exit, Sandbox, Shared } from '../core/sandbox.ts';
import { privateFolder } from './network.ts';
import type { SharedNetwork } from './shared-network.ts';

/** Removes a folder once its input closes, as that does if Belay dies. Commands may take a moment longer to end. */
const KEEPER = 'read _; rm -rf "$1" || { sleep 2; chmod -R u+rwx "$1"; rm -rf "$1"; }';

export class LastingSandbox {
  readonly #folder = privateFolder();
  #scratch = this.#newScratch();
  readonly #usage: Shared['usage'] = new Map();
  readonly #keeper: ChildProcess;
  /** By the identity of the sandbox that made each. There is none until a command may serve others. */
  readonly #networks = new Map<string, Promise<SharedNetwork>>();
  /** How to ask each running server for its ports. */
  readonly #servers = new Map<Command, () => Promise<number[]>>();

  constructor() {
    this.#keeper = spawn('/bin/sh', ['-c', KEEPER, 'belay', this.#folder], {
      cwd: '/',
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    }).on('error', () => {});
    for (const handle of [this.#keeper, this.#keeper.stdin as Socket]) handle.unref();
  }

  async exec(sandbox: Sandbox, given: Command): Promise<Exit> {
    const command: Command = { ...given, shared: { scratch: this.#scratch, usage: this.#usage } };
    if (given.onStarted) {
      command.onStarted = (ports) => {
        this.#servers.set(given, ports);
        given.onStarted?.(ports);
      };
    }
    try {
      if (!sandbox.confined || (given.network ?? sandbox.network) === 'unrestricted')
        return await sandbox.exec(command);
      if (!sandbox.openNetwork) return await sandbox.exec({ ...command, ports: await this.#ports() });
      const network = await (given.onStarted ? this.#networkOf(sandbox) : this.#networks.get(sandbox.identity));
      return await (network ? network.exec(sandbox, command) : sandbox.exec(command));
    } finally {
      this.#servers.delete(given);
    }
  }

  /** Gives later commands an empty folder for their temporary files. */
  dropTemporaryFiles(): void {
    this.#scratch = this.#newScratch();
  }

  #newScratch(): string {
    return mkdtempSync(join(this.#folder, 'tmp-'));
  }

  /** The address at which the user's browser reaches a command's port, until the signal aborts. */
  async open(sandbox: Sandbox, port: number, signal: AbortSignal): Promise<string> {
    const network = await this.#networks.get(sandbox.identity);
    return network ? `http://127.0.0.1:${await network.open(port, signal)}` : `http://localhost:${port}`;
  }

  /** Its commands must have ended. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#networks.values()].map(async (network) => (await network).close()));
    this.#networks.clear();
    if (this.#keeper.exitCode !== null || this.#keeper.signalCode !== null) return;
    this.#keeper.ref();
    this.#keeper.stdin?.destroy();
    await once(this.#keeper, 'exit');
  }

  /** Where commands use the host's own loopback, they may reach only the ports that their servers listen on. */
  async #ports(): Promise<{ port: number }[]> {
    const ports = await Promise.all([...this.#servers.values()].map((ask) => ask()));
    return ports.flat().map((port) => ({ port }));
  }

  #networkOf(sandbox: Sandbox): Promise<SharedNetwork> {
    const { identity } = sandbox;
    const network =
      this.#networks.get(identity) ??
      import('./shared-network.ts')
        .then(({ SharedNetwork }) => SharedNetwork.open(sandbox, this.#folder))
        .catch((error: unknown) => {
          this.#networks.delete(identity);
          throw error;
        });
    this.#networks.set(identity, network);
    return network;
  }
}
