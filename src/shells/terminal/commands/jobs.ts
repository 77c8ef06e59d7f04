import { oneLine } from '../../../core/clip.ts';
import { UsageError } from '../../../core/errors.ts';
import { type BackgroundCommand, listBackground, openBackground, stopBackground } from '../../../runs/background.ts';
import { type Line, toned } from '../../../stdio/screen.ts';
import { type Command, oneOf, split } from './command.ts';

const ACTIONS = ['list', 'show', 'open', 'stop'] as const;
const LINES_IN_LIST = 3;

export const JOBS: Command = {
  usage: 'jobs [ACTION N]',
  summary: 'list background commands; show, open or stop one',
  options: ACTIONS,
  async run(controller, argument) {
    const [typed, number] = split(argument);
    const action = oneOf(typed || 'list', ACTIONS);
    const run = controller.session.id ?? '';
    const all = await listBackground(run);
    if (all.length === 0) return controller.say('No command runs in the background.');
    if (action === 'list') {
      const hint = '/jobs open N gives its address, /jobs show N more output, and /jobs stop N stops it.';
      return controller.say([...all.flatMap((job) => linesOf(job, LINES_IN_LIST)), [toned('faint', hint)]]);
    }

    const job = number || all.length > 1 ? all.find(({ id }) => String(id) === number.replace('%', '')) : all[0];
    if (!job) throw new UsageError(`Give the number of a running command: ${all.map(({ id }) => id).join(', ')}.`);
    if (action === 'show') return controller.say(linesOf(job, Number.POSITIVE_INFINITY));
    if (action === 'open')
      return controller.say((await openBackground(run, job.id)).map((address) => ['Open ', toned('accent', address)]));
    await stopBackground(run, job.id);
    controller.say(`Stopped ${oneLine(job.line, 60)}.`);
  },
};

function linesOf({ id, line, output, ports }: BackgroundCommand, most: number): Line[] {
  const places = ports.map(({ port, address }) => toned('accent', `  ${address ?? `port ${port}`}`));
  const latest = output.split('\n').filter(Boolean).slice(-most);
  return [
    [toned('strong', `${id}  ${oneLine(line, 80)}`), ...places],
    ...latest.map((text) => [toned('faint', `   ${text}`)]),
  ];
}
