// A conversation, and a program's own workflow, as workflows of Belay's.
import type { Cast } from '../agent/consultation.ts';
import { setAside } from '../core/backend.ts';
import type { LiveRun, Workflow } from '../execution/live-run.ts';
import { isOvertaken, outcomeOf } from '../workflows/chat/chat.ts';
import type * as Api from './api.d.ts';
import { Guard } from './guard.ts';
import { castOf, turnOf } from './roles.ts';
import type { Wiring } from './wiring.ts';

/** The input of a run of either kind. `value` is the program's own. */
export interface Stored {
  folder: string;
  value?: unknown;
}

export const conversation = (cast: Cast): Workflow<Stored> => ({
  version: 1,
  async perform(live, { folder }) {
    const { run } = live;
    for (let request = await run.rest({ state: 'done', result: { answer: '' } }); ; ) {
      if (request.type !== 'message') throw new Error(`A conversation takes no ${request.type} request.`);
      const prompt = request.text;
      const finish = await run.step('turn', (key) =>
        turnOf(live, cast, { folder, key, prompt, backend: isOvertaken(live) ? setAside : undefined }),
      );
      request = await run.rest(outcomeOf(finish));
    }
  },
});

export const programmed = (own: Api.Workflow<never, unknown>, wiring: Wiring): Workflow<Stored> => ({
  version: 1,
  async perform(live, { folder, value: input }) {
    const guard = new Guard(live.run.signal);
    const value = await guard.around(() => own.perform(runFor(live, guard, wiring, folder), input as never));
    for (;;) await live.run.rest({ state: 'done', result: { value } });
  },
});

function runFor(live: LiveRun, guard: Guard, wiring: Wiring, folder: string): Api.Run {
  const { run } = live;
  const step = <Result>(name: string, work: (key: string) => Promise<Result>, alone?: string): Promise<Result> =>
    guard.admit(`the step ${name}`, () => run.step(name, work), alone);

  return {
    id: live.id,
    signal: run.signal,
    step: (name, work) => step(name, async () => work()),
    async gate({ title, detail = '', choices = ['approve', 'deny'] }) {
      const question = { kind: 'program', title, detail, choices: [...choices], takesText: [...choices] };
      const { choice, text } = await guard.admit('a gate', () => run.gate(question), 'The person');
      return { choice, text };
    },
    async consult(role, prompt) {
      const cast = castOf(role);
      const turn = async (key: string): Promise<Api.Finish> => {
        if (!live.settings.routes.chat)
          await run.journal.append({ type: 'configured', settings: await wiring.settingsWithModel() });
        return turnOf(live, cast, { folder, key, prompt });
      };
      return step(role.name, turn, `The role ${role.name}`);
    },
    verify: async (request = {}) =>
      (await step('verify', async () => ({ receipt: await wiring.verify(request, run.signal, live) }))).receipt,
  };
}
