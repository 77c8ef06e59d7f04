import type { Confinement } from '../config/sandbox-settings.ts';
import type { Role } from '../core/backend.ts';
import { fill } from '../core/template.ts';
import type { Settings } from '../execution/settings.ts';
import { isAgent } from '../models/backends.ts';
import type { Workspace } from '../workspace/workspace.ts';
import installsPrompt from './prompts/installs.md?raw';
import offersPrompt from './prompts/offers.md?raw';
import sandboxPrompt from './prompts/sandbox.md?raw';

/** A role that runs commands, told what they lack, so that it spends no turns finding out. */
export function withSandboxBriefing(
  role: Role,
  { sandbox: { name, network = 'none' }, routes, chat }: Settings,
  stage: keyof Settings['routes'],
  workspace: Workspace,
): Role {
  if (!role.tools.includes('run')) return role;
  // An agent CLI runs its commands itself, so the host cannot step in between them.
  const route = routes[stage];
  const when = route && isAgent(route) ? 'when you finish' : 'before your next command';
  const lacks = name === 'none' ? [] : [fill(sandboxPrompt, { network: networkInWords(network) })];
  // Without this, a model that has been told of no network would not even try.
  const offers =
    name !== 'none' && chat && workspace.repositories && !(route && isAgent(route)) ? [offersPrompt.trim()] : [];
  const lines = [...lacks, ...offers, ...(workspace.install ? [fill(installsPrompt, { when })] : [])];
  return lines.length > 0 ? { ...role, instructions: `${role.instructions}\n\n${lines.join('\n')}` } : role;
}

function networkInWords(network: NonNullable<Confinement['network']>): string {
  if (network === 'unrestricted') return 'the network';
  return network === 'none' ? 'no network' : `no network beyond ${network.allow.join(', ')}`;
}
