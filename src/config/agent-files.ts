// Agent definitions, as `agents/ID.json` in a repository.
import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { hashOf } from '../core/hash.ts';
import { AVATARS, ROLE_NAMES } from './agent-roles.ts';
import { readJsonc } from './jsonc.ts';
import { rewrite } from './save-config.ts';

const MAX_BYTES = 100_000;

const words = (most: number): z.ZodString => z.string().trim().min(1).max(most);

export const definition = z.strictObject({
  name: words(120),
  avatar: z.enum(AVATARS).default('robot'),
  role: z.enum(ROLE_NAMES),
  languages: z.array(words(200)).max(12),
  expertise: z.array(words(1000)).min(1).max(20),
  instructions: words(20_000),
});

export type Definition = z.output<typeof definition>;

export interface Agent extends Definition {
  id: string;
  /** A hash of the id and the definition. */
  version: string;
  /** Absent for a bundled agent. */
  repository?: string | undefined;
}

export function agentFrom(id: string, given: unknown, repository?: string): Agent {
  const defined = definition.parse(given);
  return { id, version: hashOf(JSON.stringify([id, defined])), ...defined, repository };
}

function statsOf(path: string): ReturnType<typeof lstatSync> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) throw new UsageError(`${path} is a link. Put the thing itself there.`);
  return stats;
}

/** The names of a repository's agent files, by id. */
export function agentFilesIn(repository: string): Map<string, string> {
  const folder = join(repository, 'agents');
  const names = statsOf(folder)?.isDirectory() ? readdirSync(folder).sort() : [];
  return new Map(names.filter((name) => /^[^.].*\.json$/i.test(name)).map((name) => [name.slice(0, -5), name]));
}

function pathOf(repository: string, id: string, name = agentFilesIn(repository).get(id) ?? `${id}.json`): string {
  const path = join(repository, 'agents', name);
  if (/^[\w-]{1,80}$/.test(id)) return path;
  throw new UsageError(`${path}: an agent's file is named with up to 80 letters, digits, "-" and "_".`);
}

export function readAgent(repository: string, id: string, name?: string): Agent | undefined {
  const path = pathOf(repository, id, name);
  const stats = statsOf(path);
  if (stats && stats.size > MAX_BYTES) throw new UsageError(`${path} is larger than 100,000 bytes.`);
  return stats && agentFrom(id, readJsonc(path, definition), repository);
}

/** An ordinary change to the working tree. `seen` is the version that the file had, where there was one. */
export async function writeAgent(repository: string, id: string, next: Definition, seen?: string): Promise<Agent> {
  const path = pathOf(repository, id);
  const agent = agentFrom(id, next, repository);
  const text = `${JSON.stringify(definition.parse(next), null, 2)}\n`;
  if (Buffer.byteLength(text) > MAX_BYTES) throw new UsageError('The definition is larger than 100,000 bytes.');
  statsOf(path);
  await rewrite(path, undefined, () => {
    const now = readAgent(repository, id);
    if (now && now.role !== next.role) throw new UsageError(`${path} has the role ${now.role}, which cannot change.`);
    if (now?.version === seen || now?.version === agent.version) return text;
    throw new UsageError(`${path} was changed meanwhile, so it was not saved. Edit the agent afresh.`);
  });
  return agent;
}
