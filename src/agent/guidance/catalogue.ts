// Where agent definitions come from: the chosen repository, and the specialists that come with Belay.
import { existsSync, realpathSync, statSync } from 'node:fs';
import * as z from 'zod';
import { type Agent, agentFilesIn, agentFrom, readAgent } from '../../config/agent-files.ts';
import { nearestWith, typedPath } from '../../config/folders.ts';
import type { Host } from '../../config/host.ts';
import { readJsonc } from '../../config/jsonc.ts';
import { saveConfig } from '../../config/save-config.ts';
import { agentsChoiceFile } from '../../config/state-folder.ts';
import { orWarn } from '../../config/warning.ts';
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
export function chosenRepository(host: Host): string | undefined {
  const file = agentsChoiceFile(host);
  const saved = existsSync(file) ? readJsonc(file, z.object({ repository: z.string().optional() })) : {};
  return host.places.agentsRepo ?? saved.repository;
}

/**
 * The chosen repository. Until a choice is saved, it is the checkout that Belay was started in, if that holds a
 * definition. Nobody has vouched for such a checkout, so its agents serve only where a person assigns them.
 */
export function agentsRepository(host: Host): string | undefined {
  const { agentsRepo, start } = host.places;
  if (agentsRepo || existsSync(agentsChoiceFile(host))) return chosenRepository(host);
  const checkout = start && nearestWith('.git', start);
  return checkout && holdsAgents(checkout) ? realpathSync(checkout) : undefined;
}

/** Other programs keep JSON files in a folder named `agents` too. */
function holdsAgents(checkout: string): boolean {
  const attempt = <Result>(read: () => Result): Result | undefined => orWarn(() => {}, read);
  const files = attempt(() => [...agentFilesIn(checkout)]) ?? [];
  return files.some(([id, name]) => attempt(() => readAgent(checkout, id, name)));
}

/** The top of the checkout that a path lies in. */
export async function requireCheckout(path: string): Promise<string> {
  const given = typedPath(path);
  const root = statSync(given, { throwIfNoEntry: false })?.isDirectory() && (await checkoutRoot(given));
  if (!root) throw new UsageError(`${given} is not a git checkout. Clone the repository of agents, and give its path.`);
  return realpathSync(root);
}

/** Saves the choice, for every shell. An empty path leaves only the bundled agents. */
export async function chooseRepository(host: Host, path: string): Promise<void> {
  await saveConfig(agentsChoiceFile(host), { repository: path.trim() ? await requireCheckout(path) : undefined });
  host.places.agentsRepo = undefined;
}
