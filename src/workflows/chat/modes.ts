import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Mode } from '../../config/choices.ts';
import type { Places } from '../../config/places.ts';
import { readText } from '../../config/text-file.ts';
import type { Settings } from '../../execution/settings.ts';
import type { OutsideTool } from '../../tools/outside.ts';
import agent from '../prompts/chat/agent.md?raw';
import casual from '../prompts/chat/casual.md?raw';
import header from '../prompts/chat/header.md?raw';
import planning from '../prompts/chat/planning.md?raw';
import research from '../prompts/chat/research.md?raw';

const PROMPTS = { header, casual, planning, agent, research };

/** What the assistant can do in each mode, for a person. */
export const PURPOSES: Record<Mode, string> = {
  agent: 'read, change files and run commands',
  planning: 'read and plan, changing nothing',
  research: 'read and use the web, changing nothing',
  casual: 'talk, with the web but no files',
};

type Access = OutsideTool['access'];

const ACCESS: Record<Mode, Access[]> = {
  casual: ['web'],
  planning: ['web', 'read'],
  research: ['web', 'read'],
  agent: ['web', 'read', 'change'],
};

/** The names of the tools that a mode offers. Those that need a person come only with a chat's settings. */
export function toolsOf(mode: Mode, { chat, limits }: Settings, outside: readonly OutsideTool[]): string[] {
  const signals = chat
    ? ['question', 'checklist', 'switch_mode', 'screenshot', ...(chat.autoCompact ? ['auto_compact'] : [])]
    : [];
  const own: Record<Access, string[]> = {
    web: [],
    read: ['ls', 'read', 'grep', 'glob', ...signals, ...(limits.maxSubagents ? ['delegate'] : [])],
    change: ['write', 'edit', 'run'],
  };
  const others = outside.filter(({ access }) => ACCESS[mode].includes(access)).map(({ name }) => name);
  return [...new Set([...ACCESS[mode].flatMap((access) => own[access]), ...others])];
}

export const promptsFolder = ({ configFolder }: Places): string => join(configFolder, 'prompts');

/** A mode's instructions, from the user's files where there are any. */
export function promptOf(mode: Mode, places: Places): string {
  const names = mode === 'casual' ? [mode] : (['header', mode] as const);
  const texts = names.map((name) => readText(join(promptsFolder(places), `${name}.md`)) ?? PROMPTS[name]);
  return texts.map((text) => text.replace(/\r\n?/g, '\n').trim()).join('\n\n');
}

/** Writes the prompt files that are missing, for the user to edit. */
export function seedPrompts(places: Places): void {
  mkdirSync(promptsFolder(places), { recursive: true });
  for (const [name, text] of Object.entries(PROMPTS)) {
    const path = join(promptsFolder(places), `${name}.md`);
    if (!existsSync(path)) writeFileSync(path, text);
  }
}
