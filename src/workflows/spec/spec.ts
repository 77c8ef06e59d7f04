import { consult } from '../../agent/consult.ts';
import { loadConfig } from '../../config/config.ts';
import type { Spec } from '../../config/spec.ts';
import type { Finish, Stop } from '../../core/events.ts';
import { Halt } from '../../core/run.ts';
import type { LiveRun, Workflow } from '../../execution/live-run.ts';
import { usersCheckout } from '../../workspace/checkout.ts';
import { requireSandbox } from '../../workspace/sandboxes.ts';
import { castOf, HARNESS } from './cast.ts';
import { requireSupplied } from './honour.ts';
import { artifactOf, writeJsonLines } from './keeping.ts';
import { runbook } from './runbook.ts';
import { openSupplies } from './supplies.ts';

export interface SpecInput {
  folder: string;
  spec: Spec;
  text: string;
  /** Whether a server began it, and so may take it up again unasked. */
  isServed?: boolean;
  /** Whether the spec's retention is its author's own. A stored 30 without this was filled in for them. */
  expires?: boolean;
}

export interface SpecResult {
  answer?: string;
  /** Relative to the state folder. */
  artifact?: string | undefined;
}

const NOT_DURABLE: Stop = { state: 'failed', reason: 'its process died, and runtime.durableSessions is off' };

/** The agent that a harness spec describes, in the user's own folder: one turn for each message. */
export const spec: Workflow<SpecInput> = {
  version: 1,
  async perform(live, input) {
    const { run } = live;
    if (!input.spec.runtime.durableSessions && hasLostAnOwner(live)) throw new Halt(NOT_DURABLE);
    for (let { text } = input; ; ) {
      const finish = await run.step('turn', (key) => turn(live, { ...input, text }, key));
      const request = await run.rest(outcomeOf(live, finish));
      if (request.type !== 'message') throw new Error("A spec's run takes only messages.");
      text = request.text;
    }
  },
  async afterwards(live, input) {
    if (input.spec.runtime.storage === 'jsonl') await writeJsonLines(live);
  },
};

const hasLostAnOwner = ({ run: { journal } }: LiveRun): boolean =>
  journal.all('claimed').length > journal.all('stopped').length + 1;

function outcomeOf({ host, id }: LiveRun, finish: Finish): Stop {
  const artifact = artifactOf(host, id);
  if (finish.kind === 'answered')
    return { state: 'done', result: { answer: finish.text, artifact } satisfies SpecResult };
  return { state: 'escalated', reason: `The model is stuck: ${finish.reason}.`, result: { artifact } };
}

async function turn(live: LiveRun, { folder, spec, text }: SpecInput, key: string): Promise<Finish> {
  const { host, observer } = live;
  const usesModel = live.settings.routes.chat !== undefined;
  const config = loadConfig(host.places, folder, () => {});
  const supplies = await openSupplies(spec, {
    around: host,
    folder,
    config,
    warn: observer.onWarning,
    live: () => live,
  });
  const workspace = usersCheckout(live, folder, supplies.mounts, requireSandbox);
  try {
    requireSupplied(spec, supplies, usesModel);
    const cast = castOf(spec, supplies);
    return await consult(live, {
      key,
      workspace,
      stage: 'chat',
      role: async () => cast,
      conversation: spec.runtime.durableSessions ? HARNESS : key,
      backend: usesModel ? undefined : runbook(spec),
      wholeResults: !spec.runtime.context.largeResultOffload,
      prompt: () => text,
    });
  } finally {
    await Promise.all([supplies.close(), workspace.close()]);
  }
}
