import { once } from 'node:events';
import { version } from '../../../package.json';
import { loadConfig } from '../../config/config.ts';
import { projectFolder } from '../../config/folders.ts';
import { type Host, openHost } from '../../config/host.ts';
import { UsageError } from '../../core/errors.ts';
import { statusOf } from '../../core/find.ts';
import { folderOf, type Row } from '../../core/status.ts';
import { newSettings, revisedSettings, type Settings } from '../../execution/settings.ts';
import { Session } from '../../runs/chat-session.ts';
import { findChat, listChats, reopen, usualChat } from '../../runs/chats.ts';
import { isYes } from '../../stdio/answers.ts';
import { askLine } from '../../stdio/ask-line.ts';
import { EXIT, EXIT_BY_STATE } from '../../stdio/exit.ts';
import type { Flags } from '../../stdio/flags.ts';
import { interruptibly } from '../../stdio/interruption.ts';
import { pickAtTerminal } from '../../stdio/pick.ts';
import { stderr, stdout, toned } from '../../stdio/screen.ts';
import { nextStepLines, placeFlags } from '../../stdio/summary.ts';
import { seedPrompts } from '../../workflows/chat/modes.ts';
import { commandIn } from './commands/table.ts';
import { Controller } from './controller.ts';
import { shortPath } from './lines.ts';
import { offerTrust } from './trust.ts';

export async function chat(flags: Flags): Promise<number> {
  if (flags.json || flags.events)
    throw new UsageError('A chat has no --json or --events. Use `belay ask` in a script.');
  const isInteractive = process.stdin.isTTY && stdout.isTerminal;
  if (flags.tui && !isInteractive) throw new UsageError('--tui needs a terminal.');

  const host = await openHost(flags);
  const notes: string[] = [];
  const controller = new Controller(
    host,
    flags,
    await firstSession(host, flags, (text) => notes.push(text)),
    commandIn,
  );
  for (const text of notes) controller.warn(text);
  if (flags.prompt) controller.submit(flags.prompt);

  const code = await interruptibly(async (interruption) => {
    const leaving = new AbortController();
    controller.once('exit', () => leaving.abort());
    const code = await (isInteractive ? onTerminal : piped)(
      controller,
      AbortSignal.any([interruption, leaving.signal]),
    );
    return interruption.aborted ? EXIT.interrupted : code;
  });
  // A look-up may still be waiting for a server, and the terminal library has a timer that would turn a mode back on.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  return process.exit(code);
}

async function onTerminal(controller: Controller, signal: AbortSignal): Promise<number> {
  const { host, flags, session } = controller;
  if (!session.id) {
    const hints = ` ${version} in ${shortPath(session.folder)} · /help lists the commands`;
    controller.say([[toned('strong', 'Belay'), toned('faint', hints)]]);
  }
  const view = new (await import('./view/view.ts')).View(controller, flags.tui === true);
  try {
    // A config that the user named may lie in any folder, which is not ours to fill.
    if (!host.places.configNamed) seedPrompts(host.places);
  } catch {
    // A config folder may be read-only, and the built-in prompts serve as well.
  }
  if (!signal.aborted) await once(signal, 'abort');
  await controller.close();
  view.close();
  const { id } = controller.session;
  if (id) stdout.print(toned('faint', `\nTo go on: belay -c, or belay --session ${id}${placeFlags(host, flags)}`));
  return EXIT.done;
}

async function piped(controller: Controller, signal: AbortSignal): Promise<number> {
  const { feed, printAsItGoes } = await import('./piped.ts');
  printAsItGoes(controller);
  await Promise.race([feed(controller, signal), once(signal, 'abort')]);
  await controller.close();

  const { host, flags, session } = controller;
  const status = session.id ? await statusOf(session.entries, host.store) : undefined;
  if (status?.state === 'waiting') for (const line of nextStepLines(host, flags, status)) stderr.print(...line);
  return (status && EXIT_BY_STATE[status.state]) || (controller.hasFailed ? EXIT.failed : EXIT.done);
}

async function firstSession(host: Host, flags: Flags, tell: (text: string) => void): Promise<Session> {
  const earlier = await earlierChat(host, flags, tell);
  const folder = earlier ? folderOf(earlier) : projectFolder();
  if (process.stdin.isTTY && stderr.isTerminal) {
    await offerTrust(host, folder, {
      say: (lines) => lines.map((line) => stderr.print(...line)),
      confirm: async (question) => isYes((await askLine(`${question} [y/N]`)) ?? ''),
    });
  }
  const config = loadConfig(host.places, folder, tell);
  const sources = { flags, config, env: host.env, note: tell, pick: pickAtTerminal() };
  const withMode = ({ chat = usualChat(config), ...others }: Settings): Settings => ({
    ...others,
    chat: { ...chat, mode: flags.mode ?? chat.mode },
  });
  if (earlier) return reopen(host, earlier, config, async (stored) => withMode(await revisedSettings(stored, sources)));
  return new Session(host, folder, withMode(await newSettings(['chat'], sources)));
}

async function earlierChat(host: Host, flags: Flags, tell: (text: string) => void): Promise<Row | undefined> {
  if (flags.session) return findChat(host, flags.session);
  if (!flags.continue) return undefined;
  const folder = projectFolder();
  const latest = (await listChats(host, { folder })).find(({ state }) => state !== 'cancelled');
  if (!latest) tell('This folder has no earlier chat, so this is a new one.');
  return latest;
}
