// An agent CLI as a backend. To the circuit it is a model whose one reply is a whole piece of work, so that limits,
// a person's messages and the validation of a result hold for it as for any other.
import { recordStop, UNKNOWN_USAGE } from '../../core/agent.ts';
import type { Backend, Turn } from '../../core/backend.ts';
import { circuit } from '../../core/circuit.ts';
import { ProviderError } from '../../core/errors.ts';
import { NO_USAGE } from '../../core/messages.ts';
import type { Model, ModelRequest } from '../../core/model.ts';
import type { Mount } from '../../core/sandbox.ts';
import type { Redact } from '../../core/secrets.ts';
import type { Agent } from './agent.ts';
import type { Access, Act, Job } from './cli.ts';
import { failureOf, redactorFor } from './failure.ts';
import { checkLogin } from './inquiries.ts';
import type { Place } from './launch.ts';
import { promptFor } from './prompt.ts';
import { Recorder } from './recorder.ts';
import type { Objection } from './relay.ts';
import { replyFrom } from './reply.ts';
import { work } from './work.ts';

/** The first, and one retry. */
const RESULT_ATTEMPTS = 2;

/** Keeps the provider from a secret file that has no cover, since it was saved after the CLI started. */
export interface SecretWatch {
  covers: Mount[];
  /** Notes a call of the CLI, which may make such a file itself. */
  expect(call: Extract<Act, { kind: 'call' }>): void;
  /** Once it has given a reason, it always does. */
  objection: Objection;
  /** Called when the CLI has ended. If there is an objection, it puts what the CLI wrote in quarantine, and gives that objection. */
  close: Objection;
}

export interface Assignment {
  agent: Agent;
  access: Access;
  place: Place;
  /** The host's own secrets. */
  redact: Redact;
  /** Given where the user may save a secret file while the CLI works. It is called just before each start. */
  watch?: (() => Promise<SecretWatch>) | undefined;
  /** Throws a `ProviderError` if the work that has just ended must not stand. */
  check?: (() => Promise<void>) | undefined;
}

export const agentBackend =
  (assignment: Assignment): Backend =>
  (turn) =>
    circuit(agentModel(assignment, turn))(turn);

function agentModel(assignment: Assignment, turn: Turn): Model {
  const { agent } = assignment;
  const { resultTool } = turn.role;
  const name = `${agent.route.backend}/${agent.route.model}`;
  const answers: string[] = [];
  return {
    name,
    async reply(request) {
      const previous = resultTool ? answers.at(-1) : undefined;
      const last = request.messages.at(-1);
      const error = last?.role === 'tool' ? last.text : 'The reply held no JSON object.';
      if (resultTool && answers.length === RESULT_ATTEMPTS) {
        throw new ProviderError(
          `${name} gave no valid ${resultTool}, even when asked again. ${error}\nResume, or pass another --model.`,
        );
      }
      if (answers.length === 0) await checkLogin(agent, request.signal);
      const job = { ...jobFor(assignment, turn, request), repair: previous ? { error, previous } : undefined };
      const answer = await perform(assignment, turn, job, name);
      answers.push(answer);
      const message = replyFrom(answer, request.tools, resultTool);
      if (message.text) request.onText(message.text);
      // Its usage is a sum over many requests, which says nothing of how full a window is.
      return { message, usage: NO_USAGE };
    },
  };
}

function jobFor({ agent, access }: Assignment, { run, role, limits }: Turn, request: ModelRequest): Job {
  const ending = request.tools.find(({ name }) => name === role.resultTool);
  const { maxRounds, maxCost } = limits;
  const { cost } = run.journal.usage;
  return {
    route: agent.route,
    role: role.name,
    prompt: promptFor(request, access, ending),
    access,
    confined: agent.sandbox.confined,
    schema: ending?.parameters,
    maxRounds,
    dollars: maxCost === undefined || cost === undefined ? undefined : maxCost - cost,
  };
}

async function perform(
  { agent, place: given, check, watch, ...host }: Assignment,
  turn: Turn,
  job: Job,
  name: string,
): Promise<string> {
  const { run, conversation } = turn;
  const redact: Redact = (text) => host.redact(redactorFor(agent)(text));
  const secrets = await watch?.();
  const place = { ...given, mounts: [...given.mounts, ...(secrets?.covers ?? [])] };
  const recorder = new Recorder(turn, name, redact, secrets?.objection);

  // Intent before effect. Where no stop follows, the next owner reports the turn as interrupted.
  await run.journal.append({ type: 'agent-started', conversation: conversation.name, agent: agent.route.backend });
  const signal = AbortSignal.any([run.signal, recorder.failed.signal, recorder.withheld.signal]);
  const end = await work(agent, job, {
    place,
    signal,
    objection: secrets?.objection,
    onAct(act) {
      if (act.kind === 'call') secrets?.expect(act);
      recorder.add(act);
    },
  });
  const lastText = await recorder.finish();
  const objection = await secrets?.close();
  if (end.failure !== undefined) run.signal.throwIfAborted();

  await recordStop(turn, `${agent.route.backend}/${end.model}`, end.usage ?? UNKNOWN_USAGE);
  if (objection) throw new ProviderError(`${objection} Resume to go on with the file hidden.`);
  await check?.();
  if (end.failure !== undefined) throw failureOf(agent, host.redact(end.failure));
  return redact(end.answer ?? lastText);
}
