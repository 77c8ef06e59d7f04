// Where agent definitions come from: the chosen repository, and the specialists that come with Belay.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as z from 'zod';
import { type Agent, agentFrom } from '../../config/agent-files.ts';
import type { Host } from '../../config/host.ts';
import { readJsonc } from '../../config/jsonc.ts';
import { saveConfig } from '../../config/save-config.ts';
import { agentsChoiceFile } from '../../config/state-folder.ts';
import { UsageError } from '../../core/errors.ts';
import { checkoutRoot } from '../../git/revision.ts';
import haskellImplementer from './agents/haskell-implementer.json';
import haskellRefactorer from './agents/haskell-refactorer.json';
import haskellReviewer from './agents/haskell-reviewer.json';
import haskellTestAuthor from './agents/haskell-test-author.json';
import rustImplementer from './agents/rust-implementer.json';
import rustReviewer from './agents/rust-reviewer.json';

export const SPECIALISTS: Agent[] = [
  agentFrom('haskell-implementer', haskellImplementer),
  agentFrom('haskell-refactorer', haskellRefactorer),
  agentFrom('haskell-reviewer', haskellReviewer),
  agentFrom('haskell-test-author', haskellTestAuthor),
  agentFrom('rust-implementer', rustImplementer),
  agentFrom('rust-reviewer', rustReviewer),
];

/** The agent repository that `--agents-repo` names, or else the one that was saved. */
export function agentsRepository(host: Host): string | undefined {
  const file = agentsChoiceFile(host);
  const saved = existsSync(file) ? readJsonc(file, z.object({ repository: z.string().optional() })) : {};
  return host.places.agentsRepo ?? saved.repository;
}

/** The top of the checkout that a path lies in. */
export async function requireCheckout(path: string): Promise<string> {
  const given = resolve(path.trim().replace(/^~(?=\/|$)/, homedir()));
  const root = statSync(given, { throwIfNoEntry: false })?.isDirectory() && (await checkoutRoot(given));
  if (!root) throw new UsageError(`${given} is not a git checkout. Clone the repository of agents, and give its path.`);
  return realpathSync(root);
}

/** Saves the choice, for every shell. An empty path leaves only the bundled agents. */
export async function chooseRepository(host: Host, path: string): Promise<void> {
  await saveConfig(agentsChoiceFile(host), { repository: path.trim() ? await requireCheckout(path) : undefined });
  host.places.agentsRepo = undefined;
}
