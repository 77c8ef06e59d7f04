// What a person can do with the commands that a run's agents have left running in this process.
import { oneLine } from '../core/clip.ts';
import { UsageError } from '../core/errors.ts';
import type { BackgroundCommands, Job } from '../tools/background.ts';
import { commandsOf } from '../workspace/background.ts';

export { endBackground, onBackgroundChange } from '../workspace/background.ts';

export interface BackgroundCommand {
  id: number;
  line: string;
  /** Its last lines. */
  output: string;
  /** What it listens on. A port has an address once the person has opened it. */
  ports: { port: number; address: string | undefined }[];
}

const jobsOf = (run: string): [Job, BackgroundCommands][] =>
  commandsOf(run).flatMap((commands) => commands.running.map((job): [Job, BackgroundCommands] => [job, commands]));

/** The commands that have ended since the model last heard of them, each in a sentence. */
export const endedInBackground = (run: string): string[] =>
  commandsOf(run).flatMap(({ jobs }) =>
    [...jobs.values()].flatMap(({ line, ending }) => (ending ? `\`${oneLine(line, 60)}\` ${ending}.` : [])),
  );

export const countBackground = (run: string): number => jobsOf(run).length;

export const listBackground = (run: string): Promise<BackgroundCommand[]> =>
  Promise.all(
    jobsOf(run).map(async ([job]) => {
      const ports = (await job.ports()).map(async (port) => ({
        port,
        address: await job.addresses.get(port)?.catch(() => undefined),
      }));
      return { id: job.id, line: job.line, output: job.latest, ports: await Promise.all(ports) };
    }),
  );

function find(run: string, id: number): [Job, BackgroundCommands] {
  const found = jobsOf(run).find(([job]) => job.id === id);
  if (!found) throw new UsageError(`No background command ${id} is running.`);
  return found;
}

export const stopBackground = (run: string, id: number): Promise<void> =>
  find(run, id)[0].stop('was stopped by the user');

/** Lets the person's browser reach a command's ports, or one of them, for as long as it runs. Gives their addresses. */
export async function openBackground(run: string, id: number, only?: number): Promise<string[]> {
  const [job, commands] = find(run, id);
  const ports = (await job.ports()).filter((port) => only === undefined || port === only);
  if (ports.length === 0)
    throw new UsageError(`Background command ${id} does not listen on ${only ? `port ${only}` : 'any port'}.`);
  return Promise.all(ports.map((port) => commands.open(job, port)));
}
