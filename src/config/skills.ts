// Reads SKILL.md files, as the Agent Skills specification has them and as people write them.
import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { parseDocument } from 'yaml';
import { UsageError } from '../core/errors.ts';
import { fold } from './jsonc.ts';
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
const LONGEST_FRONT_MATTER = 64 * 1024;

/** Sorted by name. Of two with one name, in any letter case, the later file wins. */
export function parseSkills(files: readonly ProjectFile[], warn: Warn): Skill[] {
  const skills = files.flatMap((file) => orWarn(warn, () => parseSkill(file)) ?? []);
  const byName = new Map(skills.map((skill) => [skill.name.toLowerCase(), skill]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, skill]) => skill);
}

function parseSkill({ path, text }: ProjectFile): Skill {
  if (!text.trim()) throw new UsageError(`Skipping the skill ${path}: it is empty.`);
  const { front, body } = split(text.replace(/\r\n?/g, '\n').trim(), path);
  const fields = new Map(Object.entries(parseFront(front, path)).map(([key, value]) => [fold(key), value]));
  const line = (key: string): string | undefined => {
    const value = fields.get(fold(key));
    // YAML takes a hint such as `[file]` for a list.
    const written = Array.isArray(value) ? `[${value.join(', ')}]` : value;
    return typeof written === 'string' ? written.replace(/\s+/g, ' ').trim() || undefined : undefined;
  };
  const heading = body.split('\n', 1)[0]?.replace(/^#+\s*/, '') ?? '';
  const metadata = fields.get('metadata');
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

function split(text: string, path: string): { front: string; body: string } {
  const lines = text.split('\n');
  const isFence = (line: string | undefined): boolean => line?.trimEnd() === '---';
  if (!isFence(lines[0])) return { front: '', body: text };
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  if (end < 0) throw new UsageError(`Skipping the skill ${path}: its front matter has no closing "---" line.`);
  return {
    front: lines.slice(1, end).join('\n'),
    body: lines
      .slice(end + 1)
      .join('\n')
      .trim(),
  };
}

function parseFront(front: string, path: string): object {
  const skip = (cause: string): UsageError => new UsageError(`Skipping the skill ${path}: its front matter ${cause}.`);
  if (front.length > LONGEST_FRONT_MATTER) throw skip('is larger than 64 KiB');
  // Other clients cut each line at its first colon, so many a skill has a value that YAML refuses unquoted.
  const quoted = front.replace(
    /^([\w-]+):[ \t]+([^\s"'|>].*)$/gm,
    (_, key, value) => `${key}: ${JSON.stringify(value)}`,
  );
  const documents = [front, quoted].map((each) => parseDocument(each, { schema: 'failsafe', logLevel: 'silent' }));
  const document = documents.find(({ errors }) => errors.length === 0);
  if (!document) throw skip(`is not valid YAML (${documents[0]?.errors[0]?.message.split(' at line', 1)[0]})`);
  try {
    return Object(document.toJS());
  } catch {
    throw skip('has an alias that cannot be resolved');
  }
}
