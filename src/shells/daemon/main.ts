import { setMaxListeners } from 'node:events';
import type { Config } from '../../config/config.ts';
import { repoIn } from '../../config/delivery-settings.ts';
import { openHost } from '../../config/host.ts';
import { messageOf } from '../../core/errors.ts';
import { once } from '../../core/once.ts';
import { verifyWithFlags } from '../../execution/settings.ts';
import { checkSandbox, newTaskSettings, usersConfig } from '../../runs/launch.ts';
import { openGitHub } from '../../services/github/client.ts';
import { rememberAnswers } from '../../services/github/etags.ts';
import { EXIT } from '../../stdio/exit.ts';
import type { Flags } from '../../stdio/flags.ts';
import { interruptibly } from '../../stdio/interruption.ts';
import { pickAtTerminal } from '../../stdio/pick.ts';
import { note } from '../../stdio/screen.ts';
import { type Daemon, jsonLog } from './context.ts';
import { poll, serve, serveOnce } from './daemon.ts';
import { problemsWith } from './preflight.ts';
import { sharedQueue, storedQueue } from './queue.ts';
import { Watch } from './watch.ts';

interface DaemonFlags extends Flags {
  concurrency?: number;
  dryRun?: boolean;
  once?: boolean;
}

export async function daemon(flags: DaemonFlags): Promise<number> {
  const host = await openHost(flags);
  const config = usersConfig(host, note);
  const { concurrency = 3, pollSeconds = 45, maxDailyCost } = config.daemon ?? {};
  const log = jsonLog(host);

  return interruptibly(async (signal) => {
    setMaxListeners(0, signal); // Each request and each rest listens while it lasts.
    let forgetUnused = (): void => {};
    const github = once(async () => {
      const client = await openGitHub(host, { signal });
      forgetUnused = rememberAnswers(client);
      return client;
    });
    const limits = { concurrency: flags.concurrency ?? concurrency, pollMs: pollSeconds * 1000, maxDailyCost };
    const daemon: Daemon = {
      host,
      config,
      log,
      signal,
      github,
      warn: (text) => log('warn', 'notice', { text }),
      ...limits,
    };
    const { watches, isSound } = await openWatches(daemon, flags, config);
    const isBrief = flags.once || flags.dryRun;
    const jobs = isBrief ? undefined : await host.store.sharing?.openJobs(daemon.warn);
    const queue = jobs ? sharedQueue(host.store, jobs) : storedQueue(host.store, isBrief ? 0 : undefined);
    const duties = { watches, queue, forgetUnused: () => forgetUnused() };

    if (flags.dryRun) {
      await poll(daemon, duties);
      for (const { id, title } of await queue.due()) log('info', 'would-run', { run: id, title });
      return isSound ? EXIT.done : EXIT.failed;
    }
    log('info', 'started', { pid: process.pid, repos: watches.map(({ name }) => name), ...limits });
    await (flags.once ? serveOnce : serve)(daemon, duties).finally(jobs?.close);
    log('info', 'ended');
    return EXIT.done;
  });
}

/** A repository with a problem is polled all the same, since someone may mend it. */
async function openWatches(
  daemon: Daemon,
  flags: DaemonFlags,
  config: Config,
): Promise<{ watches: Watch[]; isSound: boolean }> {
  const { host, log } = daemon;
  const polled = Object.entries(config.repos ?? {}).flatMap(([name, { poll }]) => (poll ? name : []));
  if (polled.length === 0) return { watches: [], isSound: true };
  const github = await daemon.github();
  // The model's server may be starting together with the daemon, so it is not probed.
  const launch = { flags: { ...flags, skipHealthCheck: true }, note, pick: pickAtTerminal() };
  const usual = flags.dryRun ? undefined : await newTaskSettings(host, config, launch);
  if (usual) await checkSandbox(host, usual);

  const watches: Watch[] = [];
  let isSound = true;
  for (const name of polled) {
    const open = (): Promise<string[]> => {
      const source = { host, github, repo: repoIn(config, name) };
      watches.push(
        new Watch(daemon, source, usual && { ...usual, verify: verifyWithFlags(flags, source.repo.verify) }),
      );
      return problemsWith(source);
    };
    const problems = await Promise.resolve()
      .then(open)
      .catch((error: unknown) => [messageOf(error)]);
    for (const problem of problems) log('error', 'repo-problem', { repo: name, problem });
    isSound &&= problems.length === 0;
  }
  return { watches, isSound };
}
