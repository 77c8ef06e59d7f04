// A fetch has the network, so code that an agent wrote or chose could send the project away from there. Where a tree is
// an agent's, such code is refused, or left out, or can only download: see online.ts.
import { editTree, type TreeFile } from '../git/trees.ts';
import { SetupError } from './site.ts';
import type { Part, Survey } from './survey.ts';
import type { Verifier } from './verifier.ts';

const HOW_TO_ALLOW = 'The user can lift this rule by setting `verify.trustInstalls` to true in the config.';

/** Throws `SetupError` if a fetch would run a program that is not the base's. Gives the same part of the base. */
export async function refuseNewPrograms(base: Survey, { name, dependencies }: Part): Promise<Part | undefined> {
  if (!dependencies?.programs) return undefined;
  const original = base.parts.find(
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
export async function baseWithManifests({ trees }: Verifier, { source: base }: Survey, part: Part): Promise<string> {
  const edits = new Map<string, TreeFile>();
  for (const path of part.dependencies?.files.keys() ?? []) {
    const file = part.source.files.get(path);
    if (!file || file.id === base.files.get(path)?.id) continue;
    // It was judged as text, so it must not become a link.
    edits.set(path, { id: file.id, mode: file.mode === '100755' ? file.mode : '100644' });
  }
  return edits.size > 0 ? editTree(trees, base.tree, edits) : base.tree;
}
