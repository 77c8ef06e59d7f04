// A comment that silences a linter or a type checker is a setting that lies in source. The frozen run does without new ones.
import { changesBetween, editTree, readFiles, storeFile, type TreeFile, type Trees } from '../git/trees.ts';
import type { RestoredTree } from './protected.ts';

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro|pyi?|go|rs|java|kt|l?hs|rb|sh|c|cc|cpp|h|hpp)$/;

const IN_COMMENT = [
  ...['eslint-disable', 'eslint(?= +\\S+ *:)', 'oxlint-disable', 'biome-ignore', 'prettier-ignore'],
  ...['@ts-(?:ignore|nocheck|expect-error)', '(?:ruff: *|flake8: *)?noqa', 'ruff: *(?:disable|ignore|file-ignore)'],
  ...['(?:type|pyright|mypy|ty): *ignore', 'pylint: *disable', 'nolint', 'lint:ignore', 'hlint +ignore'],
  ...['rubocop:disable', 'shellcheck +disable', 'checkstyle:off'],
];
/** The groups are what opens a comment, or else one of Rust's attributes, and the rest of the line. */
const DIRECTIVE = new RegExp(
  `(?:((?:\\/\\/|\\/\\*+|#|\\{-)\\s{0,80})(?:${IN_COMMENT.join('|')})|(#!?\\[ *)(?:allow|expect)(?= *\\())(?=(.{0,200}))`,
  'gi',
);

/** `tree`, in which the directives that `approved` lacks have no effect. One that only moved is not new. */
export async function unsilence(trees: Trees, tree: string, approved: string): Promise<RestoredTree> {
  const changed = (await changesBetween(trees, approved, tree)).filter(({ path }) => SOURCE.test(path));
  const isFile = (file: TreeFile | undefined): file is TreeFile => file?.mode.startsWith('100') === true;
  const files = changed.flatMap(({ before, after }) => [before, after].filter(isFile));
  const contents = await readFiles(
    trees,
    files.map(({ id }) => id),
  );
  // One character for each byte, so that a file in any encoding comes back as it was.
  const textOf = (file: TreeFile | undefined): string => (file && contents.get(file.id)?.toString('latin1')) ?? '';

  const known = new Map<string, number>();
  for (const { before } of changed) {
    for (const [directive, , , rest] of textOf(before).matchAll(DIRECTIVE)) {
      known.set(directive + rest, (known.get(directive + rest) ?? 0) + 1);
    }
  }
  function disarmed(directive: string, comment: string | undefined, attribute: string, rest: string): string {
    const left = known.get(directive + rest) ?? 0;
    known.set(directive + rest, left - 1);
    if (left > 0) return directive;
    return comment ? `${comment}${'X'.repeat(directive.length - comment.length)}` : `${attribute}warn`;
  }

  const edits = new Map<string, TreeFile>();
  for (const { path, after } of changed) {
    const text = textOf(after).replace(DIRECTIVE, disarmed);
    if (!after || text === textOf(after)) continue;
    edits.set(path, { mode: after.mode, id: await storeFile(trees, Buffer.from(text, 'latin1')) });
  }
  return {
    tree: edits.size > 0 ? await editTree(trees, tree, edits) : tree,
    changes: [...edits.keys()].map((path) => ({ path, change: 'silenced' })),
  };
}
