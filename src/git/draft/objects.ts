// A draft's new objects come in as a fetch's would: as a pack that git checks, kept apart until it has been accepted.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { hashOf } from '../../core/hash.ts';
import { git, lines } from '../git.ts';
import { EVERY_CHANGE, type Version, versionsIn } from '../obeyed.ts';
import type { Draft } from './draft.ts';
import { isPlainFolder, plainFile } from './progress.ts';
import { DraftRefused } from './vet.ts';

const LARGEST_PACK = 2 ** 30;

/** Takes in the draft's objects, unless `check` throws at the files that its commits add. Gives the number of commits. */
export async function receiveObjects(draft: Draft, check: (committed: Version[]) => Promise<void>): Promise<number> {
  const { root, gitDir, commonDir, objectFormat } = draft.place;
  const pack = plainFile(draft.gitDir, 'described/pack', LARGEST_PACK);
  if (!pack || pack.length < 12) throw new DraftRefused('One command may add at most 1 GiB to a repository.');
  if (pack.readUInt32BE(8) === 0) return check([]).then(() => 0);

  const objects = join(commonDir, 'objects');
  // Git's own clean-up removes a folder with this prefix, should Belay be killed.
  const apart = mkdtempSync(join(objects, 'tmp_objdir-belay-'));
  const env = {
    ...{ GIT_DIR: gitDir, GIT_OBJECT_DIRECTORY: apart, GIT_NO_REPLACE_OBJECTS: '1' },
    // A partial clone would otherwise ask its server for any object that a command has named.
    GIT_ALLOW_PROTOCOL: '',
  };
  const run = (args: string[], input: string | Buffer): Promise<Buffer> => git(args, { cwd: root, env, input });
  try {
    for (const folder of ['pack', 'info']) mkdirSync(join(apart, folder));
    writeFileSync(join(apart, 'info/alternates'), `${objects}\n`);
    await run(['index-pack', '--stdin', '--fsck-objects'], pack);
    // Git takes a pack for whole once its index is there, so that is moved last.
    const files = readdirSync(join(apart, 'pack')).sort(
      (a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')),
    );
    const listed = await run(
      ['show-index', `--object-format=${objectFormat}`],
      readFileSync(join(apart, 'pack', files.at(-1) ?? '')),
    );
    const ids = lines(listed)
      .map((row) => `${row.split(' ')[1]}\n`)
      .join('');
    const typed = lines(await run(['cat-file', '--batch-check=%(objecttype) %(objectname)'], ids));
    const commits = typed.flatMap((row) => (row.startsWith('commit ') ? `${row.slice(7)}\n` : []));

    await run(
      ['rev-list', '--objects', '--quiet', '--missing=allow-promisor', '--stdin', '--not', '--all'],
      commits.join(''),
    );
    await check(versionsIn(await run(['diff-tree', '--stdin', '--no-commit-id', ...EVERY_CHANGE], commits.join(''))));
    mkdirSync(join(objects, 'pack'), { recursive: true });
    for (const name of files) renameSync(join(apart, 'pack', name), join(objects, 'pack', name));
    receiveLargeFiles(draft);
    return commits.length;
  } finally {
    rmSync(apart, { recursive: true, force: true });
  }
}

/** Git LFS keeps each content under its SHA-256. */
function receiveLargeFiles({ gitDir, place }: Draft): void {
  const store = 'lfs/objects';
  for (const name of isPlainFolder(gitDir, store) ? readdirSync(join(gitDir, store), { recursive: true }) : []) {
    const id = /^([0-9a-f]{2})\/([0-9a-f]{2})\/(\1\2[0-9a-f]{60})$/.exec(String(name))?.[3];
    const target = join(place.commonDir, store, String(name));
    if (!id || existsSync(target)) continue;
    const content = plainFile(gitDir, `${store}/${name}`, LARGEST_PACK);
    if (!content || hashOf(content) !== id)
      throw new DraftRefused(`The large file ${id} is damaged, or has over 1 GiB.`);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(`${target}.tmp`, content);
    renameSync(`${target}.tmp`, target);
  }
}
