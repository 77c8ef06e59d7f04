// What the model is told of its background commands. It handles them with the shell's own words, `jobs`, `wait %1` and
// `kill %1`, so that no further tool has to be described in every request.
import { clip, oneLine } from '../core/clip.ts';
import { ToolError } from '../core/errors.ts';
import type { BackgroundCommands, Job } from './background.ts';
import type { Output } from './tool.ts';

const START_SECONDS = 5;
/** A server prints its address just after it has begun to listen. */
const SETTLE_SECONDS = 0.2;
/** More than this is left for `jobs`, so that it does not bury a command's own output. */
const MOST_ALONGSIDE = 2000;

const nameOf = ({ id, line }: Pick<Job, 'id' | 'line'>): string => `%${id} (${oneLine(line, 60)})`;

async function stateOf(job: Job): Promise<string> {
  const ports = job.ending ? [] : await job.ports();
  return job.ending ?? (ports.length > 0 ? `listens on port ${ports.join(', ')}` : 'is running');
}

/** A command's state and its new output. */
async function reportOf(job: Job, commands: BackgroundCommands): Promise<string> {
  const state = await stateOf(job);
  const text = job.take();
  if (state === job.ending) await commands.forget(job);
  return `[${nameOf(job)} ${state}]\n${text}`.trimEnd();
}

/** The result of a call that has started a command. It comes once the command listens on a port, or has ended. */
export async function startOf(
  job: Job,
  commands: BackgroundCommands,
  seconds = START_SECONDS,
  signal: AbortSignal,
): Promise<Output> {
  await job.wait(seconds, signal, async () => (await job.ports()).length > 0);
  await job.wait(SETTLE_SECONDS, signal);
  const state = await stateOf(job);
  const text = job.take();
  if (state === job.ending) {
    await commands.forget(job);
    return { text, failed: job.code !== 0, note: `It ${state}` };
  }
  const advice = `Run \`jobs\` for its new output, \`wait %${job.id}\` to wait for its end, or \`kill %${job.id}\` to stop it`;
  return { text, note: `It ${state}, in the background as %${job.id}. ${advice}` };
}

/** What the background commands have printed meanwhile, such as a server's error for the request that was just made. */
export function alongside(jobs: readonly Job[]): string[] {
  return jobs.flatMap((job) => {
    if (job.ending) return [];
    if (job.unread > MOST_ALONGSIDE) return `[${nameOf(job)} has much new output. Run \`jobs\` to read it]`;
    const text = job.take().trimEnd();
    return text ? `[${nameOf(job)} printed meanwhile]\n${text}` : [];
  });
}

/** What the model is told, unasked, of commands that have ended. */
export const endsOf = (ended: readonly Pick<Job, 'id' | 'line'>[], commands: BackgroundCommands | undefined): string =>
  ended
    .map((entry) => {
      const job = commands?.jobs.get(entry.id);
      const ending =
        job?.ending ?? 'is no longer running, because the Belay process that started it has ended or stopped this run';
      return `[The background command ${nameOf(entry)} ${ending}.]\n${clip(job?.take() ?? '', MOST_ALONGSIDE)}`.trimEnd();
    })
    .join('\n');

export async function control(
  line: string,
  commands: BackgroundCommands,
  seconds: number,
  signal: AbortSignal,
): Promise<Output> {
  const named = [...line.matchAll(/%(\d+)/g)].map(([name, id]) => {
    const job = commands.jobs.get(Number(id));
    if (!job) throw new ToolError(`No background command ${name} is running. Run \`jobs\` to list them.`);
    return job;
  });
  const jobs = named.length > 0 ? named : [...commands.jobs.values()];
  const verb = line.trim().split(/\s/)[0];
  if (verb === 'kill') await Promise.all(jobs.map((job) => job.stop('was stopped')));
  if (verb === 'wait') await Promise.all(jobs.map((job) => job.wait(seconds, signal)));
  await commands.check();
  const reports = await Promise.all(jobs.map((job) => reportOf(job, commands)));
  return { text: reports.join('\n') || 'No background command is running.' };
}
