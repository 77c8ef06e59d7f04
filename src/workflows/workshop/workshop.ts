// The guided chat that adds or edits an agent. Its steps and gates are stored format.
import { mkdirSync } from 'node:fs';
import * as z from 'zod';
import { consult } from '../../agent/consult.ts';
import { agentsRepository, requireCheckout } from '../../agent/guidance/catalogue.ts';
import { type Agent, agentFrom, type Definition, definition, writeAgent } from '../../config/agent-files.ts';
import { workspaceFolder } from '../../config/state-folder.ts';
import type { Role } from '../../core/backend.ts';
import { messageOf, ToolError, UsageError, UserError } from '../../core/errors.ts';
import type { Finish } from '../../core/events.ts';
import { fenced } from '../../core/fence.ts';
import { fill } from '../../core/template.ts';
import type { LiveRun, Workflow } from '../../execution/live-run.ts';
import { type Tool, tool } from '../../tools/tool.ts';
import { usersCheckout } from '../../workspace/checkout.ts';
import building from '../prompts/workshop/builder.md?raw';
import editing from '../prompts/workshop/edit.md?raw';

export interface WorkshopInput {
  /** The state folder, as it belongs to no project. */
  folder: string;
  text: string;
  /** Where to save, if a flag said so at the start. */
  repository?: string | undefined;
  /** The agent to edit, as it was. */
  agent?: Agent | undefined;
}

/** `agent` is the proposal while the run waits, and what was saved once it is done. */
export interface WorkshopResult {
  answer: string;
  agent?: Agent | undefined;
}

const builder: Role = {
  name: 'agent-builder',
  instructions: fill(building),
  tools: ['propose_agent'],
  resultTool: 'propose_agent',
  steerable: true,
};

export const workshop: Workflow<WorkshopInput> = {
  version: 1,
  async perform(live, { text, agent: original }) {
    let [known, draft, saved]: (Agent | undefined)[] = [original];
    for (let said = original ? fill(editing, { definition: asText(original), text }) : text; ; ) {
      const finish = await turn(live, said, known);
      const answer = finish.kind === 'answered' ? finish.text : finish.reason;
      const proposed = finish.kind === 'answered' ? (finish.result as Definition | undefined) : undefined;
      if (proposed) draft = agentFrom(known?.id ?? newId(proposed, live.id), proposed);

      const decision = draft && (await decide(live, { answer, agent: draft }, known));
      if (typeof decision === 'object') [known, saved, draft] = [decision, decision, undefined];
      said = typeof decision === 'string' ? decision : await rest(live, { answer, agent: saved });
    }
  },
};

const asText = ({ name, avatar, role, languages, expertise, instructions }: Definition): string =>
  fenced(JSON.stringify({ name, avatar, role, languages, expertise, instructions }, null, 2), 'json');

function newId({ name }: Definition, run: string): string {
  const words = name
    .normalize('NFKD')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['agent'];
  return `${words.join('-').slice(0, 70)}-${run.slice(0, 4)}`;
}

const proposeAgent = (known: Agent | undefined): Tool =>
  tool({
    description: 'End your turn with a reply, and with the definition if it is new or has changed.',
    parameters: z.object({ answer: z.string().trim().min(1), definition: definition.optional() }),
    execute({ answer, definition: result }) {
      if (known && result && result.role !== known.role) {
        throw new ToolError(`A saved agent keeps its role, ${known.role}. For another, the user must add a new agent.`);
      }
      return { text: 'Noted.', conclusion: { kind: 'answered', text: answer, result } };
    },
  });

function turn(live: LiveRun, said: string, known: Agent | undefined): Promise<Finish> {
  return live.run.step('turn', (key) => {
    const empty = workspaceFolder(live.host, live.id);
    mkdirSync(empty, { recursive: true });
    const workspace = usersCheckout(live, empty, []);
    const cast = { role: builder, tools: { propose_agent: proposeAgent(known) } };
    return consult(live, { key, workspace, stage: 'plan', role: async () => cast, prompt: () => said }).finally(
      workspace.close,
    );
  });
}

/** Gives the agent once it is saved, or else what the person wants changed. */
async function decide(
  live: LiveRun,
  result: WorkshopResult & { agent: Agent },
  known: Agent | undefined,
): Promise<Agent | string> {
  const { agent } = result;
  const title = `Save ${agent.name} as agents/${agent.id}.json?`;
  const question = { kind: 'agent', title, detail: asText(agent), choices: ['save', 'revise'], needsText: ['revise'] };
  for (;;) {
    const { choice, text = '' } = await live.run.gate(question, { result });
    if (choice === 'revise') return text;
    const saved = await live.run.step('save', () => save(live, agent, known));
    if (saved) return saved;
  }
}

/** A save that fails says why, and the proposal stays. */
async function save({ host, run }: LiveRun, agent: Agent, known: Agent | undefined): Promise<Agent | null> {
  const { id, version: _version, repository: _repository, ...defined } = agent;
  const { repository: named } = (run.journal.all('created')[0]?.input ?? {}) as WorkshopInput;
  try {
    const repository = known?.repository ?? named ?? agentsRepository(host);
    if (!repository) throw new UsageError('The bundled agents are read-only. Choose an agent repository first.');
    return await writeAgent(await requireCheckout(repository), id, defined, known?.repository && known.version);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await run.journal.append({ type: 'notice', text: `Not saved. ${messageOf(error)}` });
    return null;
  }
}

async function rest({ run }: LiveRun, result: WorkshopResult): Promise<string> {
  const request = await run.rest({ state: 'done', result });
  return 'text' in request ? request.text : '';
}
