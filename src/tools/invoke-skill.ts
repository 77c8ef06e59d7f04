import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Skill } from '../config/skills.ts';
import { ToolError } from '../core/errors.ts';
import { read } from './read.ts';
import { type Tool, tool } from './tool.ts';

/** The list of skills goes with every request, so their descriptions share this many characters. */
const LIST_CHARACTERS = 8000;
const SHORTEST_DESCRIPTION = 80;
const MOST_FILES = 50;

/** A skill as far as a model needs it. One that a spec holds inline has no folder. */
export type Teaching = Pick<Skill, 'name' | 'description' | 'body'> & { folder?: string };

/** What the model is told when it, or the user, activates a skill. */
export function skillText({ name, body, folder }: Teaching): string {
  const files = (folder ? filesOf(folder) : []).filter((file) => file.toLowerCase() !== 'skill.md');
  const listing = files.length > 0 ? `\n\nIts files, in ${folder}: ${files.slice(0, MOST_FILES).join(', ')}` : '';
  return `Follow the skill "${name}":\n\n${body}${listing}`;
}

/** Two levels deep, which shows `scripts/` and `references/`, and never a whole `node_modules`. */
function filesOf(folder: string): string[] {
  const visible = (at: string): string[] => {
    const names = readdirSync(join(folder, at)).filter((name) => !/^(\.|node_modules$)/.test(name));
    return names.sort().map((name) => join(at, name));
  };
  const isFolder = (name: string): boolean => !!statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
  return visible('').flatMap((name) => (isFolder(name) ? visible(name) : [name]));
}

export function invokeSkill(skills: readonly Teaching[]): Tool {
  const room = Math.max(Math.floor(LIST_CHARACTERS / skills.length), SHORTEST_DESCRIPTION);
  const list = skills.map(({ name, description }) => `- ${name}: ${description.slice(0, room).toWellFormed()}`);
  return tool({
    description: [
      "Load a skill's instructions before a task that it fits. With path, read one of its files. Skills:",
      ...list,
    ].join('\n'),
    parameters: z.object({
      skill_name: z.string(),
      path: z.string().optional(),
      offset: z.int().min(0).optional(),
    }),
    execute({ skill_name, path, offset }, context, execution) {
      const skill = skills.find(({ name }) => name.toLowerCase() === skill_name.trim().toLowerCase());
      if (!skill) {
        const names = skills.map(({ name }) => name).join(', ');
        throw new ToolError(`There is no skill named "${skill_name}" for you. Use one of: ${names}.`);
      }
      if (!path || !skill.folder) return { text: skillText(skill) };
      return read.execute({ path, offset }, { ...context, root: skill.folder }, execution);
    },
  });
}
