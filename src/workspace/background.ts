// The background commands of all the runs that this process works on. The journal says only that one was started, and
// whether the model has been told of its end. So one that is not found here has ended with an earlier process.
import { oneLine } from '../core/clip.ts';
import type { LiveRun } from '../execution/live-run.ts';
import type { BackgroundCommands, Job, Ledger } from '../tools/background.ts';
import type { Background, SecretFiles, ToolContext } from '../tools/tool.ts';
import type { Watched } from './background-watch.ts';

interface Held {
  run: string;
  commands: BackgroundCommands;
  /** These two are as the latest turn has them. */
  warn(text: string): void;
  watched: Watched | undefined;
  /** Those of each turn since a command was started, which know what the agent has made itself. */
  secretFiles: SecretFiles[];
}

/** By run and conversation. */
const held = new Map<string, Held>();
const listeners = new Set<(run: string) => void>();

/** Tells of each start and end of a background command, until the function that this returns is called. */
export function onBackgroundChange(listener: (run: string) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const commandsOf = (run: string): BackgroundCommands[] =>
  [...held.values()].flatMap((each) => (each.run === run ? each.commands : []));

/** Stops the background commands of a run, or of all runs, and removes their temporary files. */
export async function endBackground(run?: string): Promise<void> {
  const ending = [...held].filter(([, each]) => run === undefined || each.run === run);
  for (const [key] of ending) held.delete(key);
  await Promise.all(ending.map(([, { commands }]) => commands.close()));
}

/** One turn's way to the commands of its conversation. */
export function backgroundOf(
  live: LiveRun,
  conversation: string,
  workspace: Pick<ToolContext, 'root' | 'guard'>,
  secretFiles: SecretFiles | undefined,
): Background {
  const { id, run, observer } = live;
  const { journal } = run;
  const key = `${id} ${conversation}`;
  const ledger: Ledger = {
    async started(line) {
      const number = journal.all('background-started').length + 1;
      await journal.append({ type: 'background-started', role: conversation, id: number, line });
      return number;
    },
    ended: async (number) => void (await journal.append({ type: 'background-ended', id: number })),
  };

  /** Has what an earlier turn left go on under this one. */
  function adopt(own: Held): Held {
    own.commands.ledger = ledger;
    own.warn = observer.onWarning;
    if (!secretFiles) return own;
    own.secretFiles = [...(own.commands.running.length > 0 ? own.secretFiles : []), secretFiles];
    own.watched = {
      root: workspace.root,
      secretFiles,
      isOwn: (path) => own.secretFiles.some((turn) => turn.isOwn(path)),
      guards: async () => (await (await workspace.guard?.())?.guards()) ?? [],
    };
    return own;
  }

  const earlier = held.get(key);
  if (earlier) adopt(earlier);
  // Only a chat has a life between its turns.
  const isChat = journal.all('created')[0]?.workflow === 'chat';

  return {
    opened: () => held.get(key)?.commands,

    async open() {
      const [{ BackgroundCommands }, { watchFor }] = await Promise.all([
        import('../tools/background.ts'),
        import('./background-watch.ts'),
      ]);
      const found = held.get(key);
      if (found) return found.commands;
      const announce = (unexpected?: Job): void => {
        if (unexpected)
          own.warn(`The background command ${oneLine(unexpected.line, 60)} (${unexpected.id}) ${unexpected.ending}.`);
        for (const listener of listeners) listener(id);
      };
      const commands = new BackgroundCommands(
        ledger,
        watchFor(() => own.watched),
        announce,
      );
      const own: Held = adopt({ run: id, commands, warn: observer.onWarning, watched: undefined, secretFiles: [] });
      held.set(key, own);
      if (!isChat || !observer.staysOpen) live.defer(() => endBackground(id));
      return commands;
    },

    async tellOfEnds(tell) {
      const started = journal.all('background-started').filter(({ role }) => role === conversation);
      if (started.length === 0) return;
      const commands = held.get(key)?.commands;
      await commands?.check();
      const told = new Set(journal.all('background-ended').map((entry) => entry.id));
      const ended = started.filter(
        (entry) => !told.has(entry.id) && !commands?.running.some((job) => job.id === entry.id),
      );
      if (ended.length === 0) return;
      const lost = ended.filter((entry) => !commands?.jobs.has(entry.id)).map(({ line }) => oneLine(line, 60));
      if (lost.length > 0) observer.onWarning(`No longer running in the background: ${lost.join(', ')}.`);
      await tell((await import('../tools/jobs.ts')).endsOf(ended, commands));
      for (const entry of ended) {
        commands?.jobs.delete(entry.id);
        await ledger.ended(entry.id);
      }
    },
  };
}
