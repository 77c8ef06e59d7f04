// A project's guidance: which version of its memory is current, and which agents it has assigned. Stored format.
import { existsSync } from 'node:fs';
import * as z from 'zod';
import type { Host } from '../../config/host.ts';
import { parseJsonc, readJsonc } from '../../config/jsonc.ts';
import { changeConfig } from '../../config/save-config.ts';
import { guidanceFile } from '../../config/state-folder.ts';

export const listedVersion = z.object({
  id: z.string(),
  /** When it was first saved, here or where it came from. */
  at: z.iso.datetime(),
  origin: z.enum(['editor', 'chat', 'handoff']),
  summary: z.string(),
});

/** Without a repository, the agent is a bundled one. */
const assignment = z.object({ id: z.string(), repository: z.string().optional() });

const guidance = z.object({
  folder: z.string().optional(),
  memory: z.string().optional(),
  /** Oldest first. */
  versions: z.array(listedVersion).default([]),
  /** By role. */
  agents: z.record(z.string(), assignment).default({}),
});

export type ListedVersion = z.infer<typeof listedVersion>;
export type Assignment = z.infer<typeof assignment>;
export type Guidance = z.infer<typeof guidance>;

export const guidanceIn = (file: string): Guidance =>
  existsSync(file) ? readJsonc(file, guidance) : guidance.parse({});

export const guidanceOf = (host: Host, folder: string): Guidance => guidanceIn(guidanceFile(host, folder));

/** `revise` sees the guidance as it is under the lock, and may throw to leave it so. */
export function reviseGuidance(
  host: Host,
  folder: string,
  revise: (now: Guidance) => Partial<Guidance>,
): Promise<void> {
  const file = guidanceFile(host, folder);
  return changeConfig(file, (text) => ({ folder, ...revise(parseJsonc(text, file, guidance)) }));
}
