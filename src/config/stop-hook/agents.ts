// The agents of which Belay can be the stop hook, and where each keeps its hooks.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../../core/errors.ts';

/** When a hook runs: as a session begins, as the agent wants to stop, or before changed settings take effect. */
export type Moment = 'start' | 'stop' | 'reload';

export interface Agent {
  name: 'claude' | 'codex' | 'cursor' | 'gemini';
  title: string;
  /** Its settings lie in a folder that is named after it. Hooks are installed in this file there. */
  file: string;
  /** Another file in a project's folder, whose settings outrank those. */
  localFile?: string;
  /** The user's folder, where a variable has moved it. */
  movedTo?(env: NodeJS.ProcessEnv): string | undefined;
  events: Partial<Record<Moment, string>>;
  /** How many milliseconds a `timeout` of 1 is. */
  timeoutUnit: number;
  /** The seconds that it gives a hook which names no `timeout`. */
  usualTimeout: number;
  /** What the person still has to do before it runs a new hook. */
  trustStep: string;
}

export const AGENTS: readonly Agent[] = [
  {
    name: 'claude',
    title: 'Claude Code',
    file: 'settings.json',
    localFile: 'settings.local.json',
    movedTo: (env) => env.CLAUDE_CONFIG_DIR,
    // It is the one that reads its hooks again while a session is under way.
    events: { start: 'SessionStart', stop: 'Stop', reload: 'ConfigChange' },
    timeoutUnit: 1000,
    usualTimeout: 600,
    trustStep: 'Start a new session of Claude Code, and trust the folder if it asks.',
  },
  {
    name: 'codex',
    title: 'Codex',
    file: 'hooks.json',
    movedTo: (env) => env.CODEX_HOME,
    events: { start: 'SessionStart', stop: 'Stop' },
    timeoutUnit: 1000,
    usualTimeout: 600,
    trustStep: 'Start Codex, trust the project, and trust both hooks with /hooks. Until then it skips them silently.',
  },
  {
    name: 'cursor',
    title: 'Cursor',
    file: 'hooks.json',
    events: { start: 'sessionStart', stop: 'stop' },
    timeoutUnit: 1000,
    usualTimeout: 60,
    trustStep: 'Trust the workspace in Cursor, and begin a new chat. Belay reports in its Hooks output channel.',
  },
  {
    name: 'gemini',
    title: 'Gemini CLI',
    file: 'settings.json',
    movedTo: (env) => env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, '.gemini'),
    events: { start: 'SessionStart', stop: 'AfterAgent' },
    timeoutUnit: 1,
    usualTimeout: 60,
    trustStep: 'Start a new session of Gemini CLI, and trust the folder. It warns once of a new hook in a project.',
  },
];

export function agentNamed(word: string): Agent {
  const agent = AGENTS.find(({ name }) => name === word.toLowerCase());
  if (agent) return agent;
  throw new UsageError(`Belay has no hook for "${word}". Choose one of ${AGENTS.map(({ name }) => name).join(', ')}.`);
}

export const projectFileOf = ({ name, file }: Agent, folder: string): string => join(folder, `.${name}`, file);

export const userFileOf = ({ name, file, movedTo }: Agent, env: NodeJS.ProcessEnv): string =>
  join(movedTo?.(env) || join(homedir(), `.${name}`), file);

/** Every file that has a say in an agent's hooks in a folder, the one that ranks lowest first. */
export function filesOf(agent: Agent, folder: string, env: NodeJS.ProcessEnv): string[] {
  const local = agent.localFile ? [join(folder, `.${agent.name}`, agent.localFile)] : [];
  return [...new Set([userFileOf(agent, env), projectFileOf(agent, folder), ...local])];
}
