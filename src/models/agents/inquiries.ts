// What a CLI is asked apart from any project: in an empty folder, and in the sandbox like all else that it does.
import { stripVTControlCharacters } from 'node:util';
import { UserError } from '../../core/errors.ts';
import type { Listing } from '../catalogue.ts';
import { PROBE_PROMPT } from '../probe.ts';
import type { Agent } from './agent.ts';
import type { Invocation } from './cli.ts';
import { failureOf, loginFailure } from './failure.ts';
import { type AgentExit, launch } from './launch.ts';
import { work } from './work.ts';

const ANSWER_SECONDS = 30;
const TURN_SECONDS = 120;
const LOGIN_SECONDS = 15 * 60;

async function ask(
  agent: Agent,
  invocation: Invocation,
  signal?: AbortSignal,
): Promise<AgentExit & { output: string }> {
  const parts: string[] = [];
  const outcome = await launch(agent, invocation, {
    seconds: ANSWER_SECONDS,
    signal,
    onOutput: (text) => parts.push(text),
  });
  return { ...outcome, output: stripVTControlCharacters(parts.join('')) };
}

/** Throws a `ProviderError` if its probe fails. A built-in CLI that has a key or a URL needs no login. */
export async function checkLogin(agent: Agent, signal?: AbortSignal): Promise<void> {
  const { cli, key, route } = agent;
  if (!cli.probe || (!route.command && (key || route.url))) return;
  const { problem, output, errors } = await ask(agent, cli.probe, signal);
  const said = `${output}\n${errors}`.replace(/^WARNING: .*/gm, '').trim();
  const isRejected = cli.probe.rejects.some((text) => said.toLowerCase().includes(text.toLowerCase()));
  if (problem || isRejected) throw loginFailure(agent, said || `${problem}`);
}

/** Its own catalogue, if it has one. */
export async function agentModels(agent: Agent): Promise<Listing[] | undefined> {
  const { catalogue } = agent.cli;
  if (!catalogue) return undefined;
  const { problem, output, errors } = await ask(agent, catalogue.ask(agent.route));
  if (problem) throw failureOf(agent, `${problem}: ${errors || output}`);
  return catalogue.read(output);
}

/** The smallest real turn. Gives the model that answered. */
export async function tryTurn(agent: Agent): Promise<string | undefined> {
  await checkLogin(agent);
  const route = { ...agent.route, retries: 0, timeout: agent.route.timeout ?? TURN_SECONDS };
  const job = {
    route,
    role: 'probe',
    prompt: PROBE_PROMPT,
    access: 'read',
    confined: agent.sandbox.confined,
    maxRounds: 2,
  } as const;
  const { failure, model } = await work({ ...agent, route }, job, { onAct() {} });
  if (failure !== undefined) throw failureOf(agent, failure);
  return model;
}

/** Makes a login in its private home. It shows the user an address to open, and waits for them. */
export async function logIn(agent: Agent, make: Invocation, show: (text: string) => void): Promise<void> {
  const { problem } = await launch(agent, make, {
    seconds: LOGIN_SECONDS,
    joinsErrors: true,
    onOutput: (text) => show(stripVTControlCharacters(text)),
  });
  if (problem) throw new UserError(`The login failed: ${problem}. Nothing was saved.`);
}
