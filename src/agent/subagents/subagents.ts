// What `delegate` does: each task becomes a run of its own, with its parent's workspace, settings and tools.
import type { Finish, Stop } from '../../core/events.ts';
import { type Attend, Halt, INTERRUPTED } from '../../core/run.ts';
import { oneAtATime, slots } from '../../core/slots.ts';
import type { Status } from '../../core/status.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import type { Chat, Output, Track } from '../../tools/tool.ts';
import type { Cast, Consultation } from '../consultation.ts';
import { type Assignment, Child } from './child.ts';
import subagent from './subagent.md?raw';

/** A subagent has no subagents, no person to talk to, and no say in how its parent's turn goes on. */
const KEPT_BACK = [
  'delegate',
  'question',
  'screenshot',
  'switch_mode',
  'auto_compact',
  'checklist',
  'give_up',
  'verdict',
];

interface Caller {
  live: LiveRun;
  consultation: Consultation;
  cast: Cast;
  consult(live: LiveRun, consultation: Consultation): Promise<Finish>;
}

export async function runSubagents(caller: Caller, tasks: readonly string[], call: string): Promise<Output> {
  const { live, consultation, cast } = caller;
  function finish(inner?: Track): Promise<Status[]> {
    const shared = { call, step: consultation.key, folder: consultation.workspace.root, work: workFor(caller, inner) };
    const children = tasks.map((task, index) => new Child(live, { ...shared, index, task }));
    return finishAll(live, children);
  }
  // Changes that overlap in time can be taken back only together.
  const { track } = consultation.workspace;
  const statuses = await (track && cast.role.tools.includes('write') ? track(finish) : finish());
  return { text: statuses.map(reportOf).join('\n\n'), failed: statuses.every(({ state }) => state !== 'done') };
}

const narrowed = ({ role, ...rest }: Cast): Cast => ({
  ...rest,
  role: {
    name: 'subagent',
    instructions: `${role.instructions}\n\n${fill(subagent)}`,
    tools: role.tools.filter((name) => !KEPT_BACK.includes(name)),
    edition: role.edition,
  },
});

function workFor({ consultation, cast, consult }: Caller, track: Track | undefined): Assignment['work'] {
  const { stage, backend, workspace, wholeResults } = consultation;
  let [parents, own] = [cast, narrowed(cast)];
  // A right that the parent loses meanwhile, as by a change of mode, its subagents lose too.
  async function role(room: number): Promise<Cast> {
    const now = typeof consultation.role === 'function' ? await consultation.role(room) : cast;
    if (now !== parents) [parents, own] = [now, narrowed(now)];
    return own;
  }
  const chat: Chat | undefined = consultation.chat && {
    ...consultation.chat,
    offerRerun: async () => undefined,
    offerSecretFiles: async () => false,
  };
  const shared = { stage, backend, workspace: { ...workspace, track }, wholeResults, chat, role };
  return async (child, task): Promise<Stop> => {
    const finish = await child.run.step('turn', (key) => consult(child, { ...shared, key, prompt: () => task }));
    if (finish.kind === 'answered') return { state: 'done', result: { answer: finish.text } };
    return { state: 'escalated', reason: finish.reason };
  };
}

/** Halts the parent where a child cannot go on. The call then runs again on resume, and finds them as they were. */
async function finishAll({ run, settings, observer }: LiveRun, children: Child[]): Promise<Status[]> {
  const [working, asking] = [slots(settings.limits.maxSubagents || 1), oneAtATime()];
  const interruption = new Halt(INTERRUPTED);
  const attend =
    (child: Child): Attend =>
    (gate) =>
      asking(async () => (run.signal.aborted ? undefined : child.relay(gate)));
  const advance = async (child: Child): Promise<Status> => {
    if (run.signal.aborted) throw interruption;
    return child.advance(observer.attend && attend(child));
  };

  for (;;) {
    const all = children.map((child) => working(() => advance(child)));
    await Promise.allSettled(all); // No child may be left at work when the parent stops.
    const statuses = await Promise.all(all);
    if (run.signal.aborted) throw interruption;
    const paused = statuses.find(({ state }) => state === 'paused');
    if (paused?.cause)
      throw new Halt({ state: 'paused', cause: paused.cause, reason: `subagent ${paused.id}: ${paused.reason}` });
    const waiting = statuses.findIndex(({ state }) => state === 'waiting' || state === 'queued');
    if (waiting < 0) return statuses;
    const gate = statuses[waiting]?.gate;
    if (gate) await children[waiting]?.relay(gate);
  }
}

function reportOf({ state, reason, result }: Status, index: number): string {
  const heading = `Subagent ${index + 1}`;
  if (state === 'done') return `${heading} reports:\n${(result as { answer: string }).answer}`;
  return `${heading} did not finish: ${reason ?? `it was ${state}`}`;
}
