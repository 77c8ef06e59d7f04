// Reads SKILL.md files, as the Agent Skills specification has them and as people write them.
import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { parseMarkdown } from './front-matter.ts';
import type { ProjectFile } from './trust.ts';
import { orWarn, type Warn } from './warning.ts';

export interface Skill {
  name: string;
  description: string;
  /** The instructions. */
  body: string;
  /** The real path of the folder with its SKILL.md and its other files. */
  folder: string;
  modelInvocable: boolean;
  userInvocable: boolean;
  argumentHint: string | undefined;
  compatibility: string | undefined;
  license: string | undefined;
  metadata: Record<string, unknown>;
}

const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 1024;

/** Sorted by name. Of two with one name, in any letter case, the later file wins. */
export function parseSkills(files: readonly ProjectFile[], warn: Warn): Skill[] {
  const skills = files.flatMap((file) => orWarn(warn, () => parseSkill(file)) ?? []);
  const byName = new Map(skills.map((skill) => [skill.name.toLowerCase(), skill]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, skill]) => skill);
}

function parseSkill({ path, text }: ProjectFile): Skill {
  const { body, heading, field, line } = parseMarkdown(text, `the skill ${path}`);
  const metadata = field('metadata');
  return {
    name: (line('name') ?? basename(dirname(path))).slice(0, LONGEST_NAME),
    description: (line('description') ?? heading).slice(0, LONGEST_DESCRIPTION),
    body,
    folder: realpathSync(dirname(path)),
    modelInvocable: !/^(true|yes|on)$/i.test(line('disable-model-invocation') ?? ''),
    userInvocable: !/^(false|no|off)$/i.test(line('user-invocable') ?? ''),
    argumentHint: line('argument-hint'),
    compatibility: line('compatibility'),
    license: line('license'),
    metadata: typeof metadata === 'object' ? { ...metadata } : {},
  };
}
