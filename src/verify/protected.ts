import { posix } from 'node:path';
import picomatch from 'picomatch';
import { once } from '../core/once.ts';
import { diffBetween } from '../git/diff.ts';
import { type Change, changesBetween, editTree, listTree, readFiles, storeFile, type TreeFile } from '../git/trees.ts';
import { CI_FILES } from './ci/ci.ts';
import type { ProtectedChange, Receipt } from './receipt.ts';
import { textOf } from './source.ts';
import { TOOLCHAINS } from './toolchains/toolchains.ts';
import type { Verifier } from './verifier.ts';

const IN_ANY_LANGUAGE = [
  '**/{test,tests,spec,specs,e2e,testdata,fixtures,__tests__,__fixtures__,__mocks__,__snapshots__}/**',
  '**/*{.,_,-}{test,spec}.*',
  '**/{test,tests,conftest,test_*}.*',
  '**/*.snap',
  '.belay/**',
];

/** With the flag `s`, a glob also matches a name that holds a line break. */
const EXACT_CASE = { dot: true, flags: 's' };
const ANY_CASE = { dot: true, flags: 'is' };

export const looksLikeTest: (path: string) => boolean = picomatch(IN_ANY_LANGUAGE, ANY_CASE);

/** A hundred globs take a while to compile. */
const builtInMatchers = once(async () => ({
  matches: picomatch([...IN_ANY_LANGUAGE, ...CI_FILES, ...TOOLCHAINS.flatMap(({ protects }) => protects)], ANY_CASE),
  manifests: TOOLCHAINS.flatMap(({ manifests }) =>
    manifests ? { ...manifests, matches: picomatch(manifests.glob, EXACT_CASE) } : [],
  ),
  isSealed: picomatch(
    TOOLCHAINS.flatMap(({ sealed = [] }) => sealed),
    EXACT_CASE,
  ),
}));

export interface RestoredTree {
  tree: string;
  /** How the protected files of the donor became those of the given tree. */
  changes: ProtectedChange[];
}

/** `tree` with its protected files exactly as they are in `donor`. `named` are protected whatever they are called. */
export async function withProtectedFilesOf(
  verifier: Verifier,
  tree: string,
  donor: string,
  named: Set<string>,
): Promise<RestoredTree> {
  const { matches, manifests, isSealed } = await builtInMatchers();
  const { added, lifted } = configured(verifier.settings.protect ?? []);
  let oldFolders: Set<string> | undefined;
  async function joinsSealed(path: string): Promise<boolean> {
    if (!isSealed(path)) return false;
    oldFolders ??= new Set(
      [...(await listTree(verifier.trees, donor)).keys()].filter((each) => isSealed(each)).map(posix.dirname),
    );
    return oldFolders.has(posix.dirname(path));
  }

  /** The file that the result has at a changed path. */
  async function kept({ path, before, after }: Change): Promise<TreeFile | undefined> {
    if (lifted(path)) return after;
    if (added(path)) return before;
    if (TOOLCHAINS.some(({ isSource }) => isSource?.(path))) return after;
    if (named.has(path) || matches(path) || (await joinsSealed(path))) return before;
    const manifest = manifests.find((each) => each.matches(path));
    if (!manifest || !(before || manifest.alsoNew)) return after;
    if (!after) return before;
    const contents = await readFiles(verifier.trees, before ? [before.id, after.id] : [after.id]);
    const text = textOf(contents.get(after.id));
    const restored = await manifest.restore(
      text,
      textOf(before && contents.get(before.id)),
      verifier.settings.commands ?? [],
      path,
    );
    return restored === text ? after : { mode: after.mode, id: await storeFile(verifier.trees, restored) };
  }

  const edits = new Map<string, TreeFile | undefined>();
  const changes: ProtectedChange[] = [];
  for (const change of await changesBetween(verifier.trees, donor, tree)) {
    const { path, before, after } = change;
    const file = await kept(change);
    if (file === after) continue;
    edits.set(path, file);
    changes.push({ path, change: before ? (after ? 'changed' : 'removed') : 'added' });
  }
  return { tree: edits.size > 0 ? await editTree(verifier.trees, tree, edits) : tree, changes };
}

/** The user's globs, each of which also covers all below it. One that starts with `!` lifts protection. */
function configured(globs: readonly string[]): Record<'added' | 'lifted', (path: string) => boolean> {
  const matcher = (some: string[]): ((path: string) => boolean) => {
    const plain = some.map((glob) => glob.replace(/^!?(\.?\/)?|\/$/g, '')).filter(Boolean);
    return picomatch([...plain, ...plain.map((glob) => `${glob}/**`)], EXACT_CASE);
  };
  return {
    added: matcher(globs.filter((glob) => !glob.startsWith('!'))),
    lifted: matcher(globs.filter((glob) => glob.startsWith('!'))),
  };
}

/** The changes to protected files, for a person to approve. */
export async function protectedDiff({ trees }: Verifier, receipt: Receipt): Promise<string> {
  const { tree, frozenAt, frozenTree = tree, protectedChanges } = receipt;
  const sources = protectedChanges.filter(({ inline }) => inline);
  if (sources.length === 0) return diffBetween(trees, frozenTree, tree);
  const approved = await listTree(trees, frozenAt);
  const edits = new Map(sources.map(({ path }) => [path, approved.get(path)]));
  return diffBetween(trees, await editTree(trees, frozenTree, edits), tree);
}
