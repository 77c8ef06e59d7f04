// A fetch has the network, so code that an agent wrote or chose could send the project away from there. Where a tree is
// an agent's, such code is refused, or left out, or reaches only the registries.
import { editTree, type TreeFile } from '../git/trees.ts';
import { SetupError, type ShellOptions } from './site.ts';
import type { Part, Survey } from './survey.ts';
import type { Needs } from './toolchains/toolchain.ts';
import type { Verifier } from './verifier.ts';

export interface Guard {
  /** The user's own tree, whose code is trusted. */
  base(): Promise<Survey>;
  /** The hosts that the user or the base downloads from, as entries of an allowlist. */
  hosts(): Promise<string[]>;
}

const HOW_TO_ALLOW = 'The user can lift this rule by setting `verify.trustInstalls` to true in the config.';
const PROXY_SETTING = /^(https?|all|no|pip)_proxy$/i;

/** Throws `SetupError` if a fetch would run a program that is not the base's. Gives the same part of the base. */
export async function refuseNewPrograms(guard: Guard, { name, dependencies }: Part): Promise<Part | undefined> {
  if (!dependencies?.programs) return undefined;
  const original = (await guard.base()).parts.find(
    (part) => part.name === name && part.dependencies?.folders[0] === dependencies.folders[0],
  );
  const trusted = await original?.dependencies?.programs?.();
  const changed = [...(await dependencies.programs())].filter(([key, code]) => code !== (trusted?.get(key) ?? ''));
  if (changed.length === 0) return original;
  throw new SetupError(
    `The install would run code with the network that the user has not chosen: ${changed.map(([key]) => key).join(', ')}. ` +
      'Change only plain declarations of dependencies from a registry, one to a line, and take back the rest. ' +
      HOW_TO_ALLOW,
  );
}

/** The base with a part's manifests in place of its own. A build script may load any file, so the others stay the base's. */
export async function baseWithManifests({ trees }: Verifier, guard: Guard, part: Part): Promise<string> {
  const edits = new Map<string, TreeFile>();
  const { source: base } = await guard.base();
  for (const path of part.dependencies?.files.keys() ?? []) {
    const file = part.source.files.get(path);
    if (!file || file.id === base.files.get(path)?.id) continue;
    // It was judged as text, so it must not become a link.
    edits.set(path, { id: file.id, mode: file.mode === '100755' ? file.mode : '100644' });
  }
  return edits.size > 0 ? editTree(trees, base.tree, edits) : base.tree;
}

/** For a command that must download and run packages' code at once. Under a guard it reaches only the known hosts. */
export async function onlineWithCode(
  guard: Guard | undefined,
  registries: readonly string[],
  { env, mounts }: Needs,
): Promise<ShellOptions> {
  if (!guard) return { env, mounts, network: 'unrestricted' };
  // The sandbox's own proxy takes their place, and passes requests on to the user's.
  const others = Object.fromEntries(Object.entries(env).filter(([name]) => !PROXY_SETTING.test(name)));
  return { env: others, mounts, network: { allow: [...registries, ...(await guard.hosts())] } };
}

/** What to add to the failure of such a command. */
export const guardAdvice = (guard: Guard | undefined): string =>
  guard
    ? `\nAfter a change to a manifest, packages' code reaches only the registries and \`allowedHosts\`. ${HOW_TO_ALLOW}`
    : '';
