// Adds the project's memory and a role's assigned agent, as the run pinned them, to the role's instructions.
import { agentRoleOf } from '../../config/agent-roles.ts';
import type { Host } from '../../config/host.ts';
import type { Role } from '../../core/backend.ts';
import type { Pins } from '../../core/events.ts';
import { fenced } from '../../core/fence.ts';
import { fill } from '../../core/template.ts';
import { type Memory, readMemory } from './memory.ts';
import agentPrompt from './prompts/agent.md?raw';
import memoryPrompt from './prompts/memory.md?raw';
import { freshness, type Source } from './sources.ts';

const MAX_EXCERPT = 4000;
const MAX_SYMBOLS = 100;

/** A name that is declared at the start of a line, in most languages. */
const DECLARATION =
  /^(?:(?:export|default|pub|public|async|abstract) ){0,3}(?:function|class|def|fn|func|struct|enum|trait|interface|type|data|newtype|const) (\w+)|^(\w+) ::/gm;

/** A role with its assigned agent and the project's memory. `root` is the folder that it works in. */
export async function briefedWith(host: Host, pins: Pins, role: Role, root: string, room: number): Promise<Role> {
  const agent = pins.agents?.[agentRoleOf(role.name) ?? ''];
  const parts = [
    role.instructions,
    agent && fill(agentPrompt, { name: agent.name, instructions: agent.instructions }),
    memoryText(await readMemory(host, pins.memory), root, room),
  ];
  const edition = [role.edition, pins.memory?.slice(0, 8)].filter(Boolean).join('+') || undefined;
  return { ...role, instructions: parts.filter(Boolean).join('\n\n'), edition };
}

/** Memory as agents receive it. The notes come whole; the files share `room` characters. */
export function memoryText({ notes, sources }: Memory, root: string, room = Number.POSITIVE_INFINITY): string {
  const length = Math.min(MAX_EXCERPT, Math.floor(room / sources.length));
  const parts = [notes, ...sources.map((source) => `## ${source.path}\n\n${excerptOf(source, root, length)}`)];
  const memory = parts.filter(Boolean).join('\n\n');
  return memory && fill(memoryPrompt, { memory });
}

function excerptOf(source: Source, root: string, length: number): string {
  const state = freshness(source, root);
  if (state === 'missing') return 'Stale: this file is gone.';
  if (state === 'changed') return 'Stale: this file has changed since it was saved. Read it if you need it.';
  const { content } = source;
  if (content.length <= length) return fenced(content.trimEnd());
  const symbols = new Set([...content.matchAll(DECLARATION)].map(([, name, typed]) => name ?? typed));
  const declared = [...symbols].slice(0, MAX_SYMBOLS).join(', ').slice(0, length);
  return `${fenced(content.slice(0, length).toWellFormed())}\nThe file goes on.${declared && ` It declares: ${declared}`}`;
}
