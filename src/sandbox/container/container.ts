import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { Command, Exit, Limit } from '../../core/sandbox.ts';
import { exitStatus, spawnFailed, wantsTerminal, watch } from '../launch.ts';
import { privateFolder } from '../network.ts';
import { realPathOf } from '../paths.ts';
import { portsIn } from '../ports.ts';
import { ownFoldersIn } from '../scratch.ts';
import { packed } from '../variables.ts';
import type { Layer } from '../view.ts';
import { bind, bindFlags } from './binds.ts';
import { ask, type Engine } from './engine.ts';
import type { Image } from './image.ts';
import keeper from './keeper.sh?raw';
import { ownerFlags } from './orphans.ts';
import wrapper from './wrapper.sh?raw';

const CONFINEMENT = [
  '--cap-drop ALL --security-opt no-new-privileges --read-only',
  // SELinux would otherwise refuse every bind, or have the user's files relabelled.
  '--security-opt label=disable',
  '--pull never --stop-timeout 0 --no-healthcheck --entrypoint bash',
].flatMap((flags) => flags.split(' '));

/** Both engines pass the user's proxies into a container, passwords and all, unless these are set. */
const NO_PROXIES = ['http', 'https', 'ftp', 'all', 'no']
  .flatMap((scheme) => [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`])
  .flatMap((name) => ['--env', `${name}=`]);

/** No signal from inside reaches a first process that handles none. Ignoring SIGCHLD has the kernel reap for it. */
const FIRST_PROCESS = ['-c', "trap '' CHLD; exec sleep 2147483647"];
const LIST_SOCKETS = 'ls -l /proc/[0-9]*/fd; cat /proc/net/tcp /proc/net/tcp6; exit 0';
const REPORT = /^status (\d+) (clean)? (memoryMb|processes)?\n$/m;
/** How long to wait for an engine to remove a container. */
const REMOVAL_MS = 30_000;
/** Characters kept of what an engine says. */
const KEPT = 4000;

const isOfSignal = (status: number): boolean => Object.values(constants.signals).includes(status - 128);

export interface Blueprint {
  engine: Engine;
  image: Image;
  user: readonly string[];
  view: readonly Layer[];
  /** The engine's flags for its network. */
  network: readonly string[];
  /** A folder of the host to be its /tmp. */
  scratch?: string | undefined;
  /** The engine's flags for memory and processes. */
  limits: readonly string[];
}

/** One running container, which takes one command at a time. It ends with this process at the latest. */
export class Container {
  /** Empty on the host, and shown inside at the same path. */
  readonly gateway: string;
  /** Whether the last command left no trace outside its mounts. */
  isClean = true;
  readonly name = `belay-${randomUUID()}`;
  readonly #engine: Engine;
  readonly #keeper: ChildProcessWithoutNullStreams;
  readonly #removed: Promise<unknown>;

  static async start(blueprint: Blueprint): Promise<Container> {
    const folder = privateFolder();
    try {
      const container = new Container(blueprint, folder);
      await container.#started();
      return container;
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
  }

  private constructor({ engine, image, user, view, network, scratch, limits }: Blueprint, folder: string) {
    this.#engine = engine;
    this.gateway = join(folder, 'gateway');
    mkdirSync(this.gateway);
    const args = [
      ...[...CONFINEMENT, ...NO_PROXIES, ...user, ...ownerFlags(folder), ...network],
      ...(scratch ? bind(scratch, '/tmp', true) : []),
      ...(scratch ? ownFoldersIn(scratch, view, this.gateway) : ['/tmp']).flatMap((path) => [
        '--tmpfs',
        `${path}:exec,mode=1777`,
      ]),
      ...[...limits, ...bindFlags(view, folder), ...bind(this.gateway, this.gateway), image.id, ...FIRST_PROCESS],
    ];
    const line = ['-c', keeper, 'belay', engine.program, this.name, folder, ...args];
    // Detached, so that it survives what kills this process's group.
    this.#keeper = spawn('/bin/sh', line, { cwd: '/', env: engine.env, detached: true });
    this.#removed = once(this.#keeper, 'exit').catch(() => {});
  }

  async #started(): Promise<void> {
    const { stdin, stdout, stderr } = this.#keeper;
    let complaint = '';
    stderr.on('data', (chunk: Buffer) => {
      complaint = (complaint + chunk).slice(-KEPT);
    });
    const failed = once(this.#keeper, 'close').then(() => false);
    if (!(await Promise.race([once(stdout, 'data'), failed]))) throw new Error(complaint.trim());
    for (const handle of [this.#keeper, ...([stdin, stdout, stderr] as Socket[])]) handle.unref();
  }

  /** Runs a command with exactly these variables, besides a new home. `through` comes before its own words. */
  async exec(command: Command, variables: Record<string, string>, through: readonly string[]): Promise<Exit> {
    const { attached, cwd, argv } = command;
    const fileSize = String(command.limits?.fileSizeMb ?? '');
    this.isClean = false;
    const carried = packed(variables);
    const args = [
      ...['exec', '--workdir', realPathOf(cwd), ...Object.keys(carried).flatMap((name) => ['--env', name])],
      ...(attached ? ['--interactive'] : []),
      ...(wantsTerminal(command) ? ['--tty'] : []),
      ...[this.name, 'bash', '-c', wrapper, 'belay', attached ? 'attached' : '', fileSize, ...through, ...argv],
    ];
    let stopped: Exit | undefined;
    let report = '';
    let unwatch = (): void => {};
    try {
      const child = spawn(this.#engine.program, args, {
        cwd: '/',
        env: { ...this.#engine.env, ...carried },
        detached: !attached,
        stdio: attached ? 'inherit' : ['ignore', 'pipe', 'pipe'],
      });
      child.stdout?.on('data', command.onOutput);
      child.stderr?.on('data', (chunk: Buffer) => {
        report = (report + chunk).slice(-KEPT);
      });
      command.onStarted?.(() =>
        ask(this.#engine, ['exec', this.name, 'bash', '-c', LIST_SOCKETS]).then(portsIn, () => []),
      );
      unwatch = watch(command, (how) => {
        stopped ??= how;
        // The engine's client ends with the container, unless the engine hangs.
        void this.remove();
        setTimeout(() => child.kill('SIGKILL'), REMOVAL_MS).unref();
      });
      const [code, signal] = await once(child, 'close');
      return stopped ?? this.#ending(command, exitStatus(code, signal), report);
    } catch (error) {
      return spawnFailed(command, error);
    } finally {
      unwatch();
    }
  }

  #ending(command: Command, code: number, report: string): Exit {
    if (command.attached) return { kind: 'exited', code };
    const [, status, clean, limit] = (code === 0 && REPORT.exec(report)) || [];
    this.isClean = clean !== undefined;
    if (status) return { kind: 'exited', code: Number(status), ...(limit && { limit: limit as Limit }) };
    if (report) command.onOutput(Buffer.from(report));
    // With no report, a signal has ended the wrapper, or else the status is the engine's own.
    return { kind: 'exited', code: isOfSignal(code) ? code : 126 };
  }

  async remove(): Promise<void> {
    this.#keeper.stdin.destroy();
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, REMOVAL_MS);
      void this.#removed.then(() => resolve(clearTimeout(timer)));
    });
  }
}
