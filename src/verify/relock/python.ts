// A Python lock file is only read by the install, so the tool that wrote it is asked to update it.
import { posix } from 'node:path';
import { shellOnline } from '../online.ts';
import { foldersWith, isWithin } from '../roots.ts';
import { SetupError } from '../site.ts';
import type { Source } from '../source.ts';
import { usersIndexes } from '../toolchains/python/indexes.ts';
import { at, readToml } from '../toolchains/python/manifests.ts';
import { type Locker, type Relocking, readBack, withFiles } from './locker.ts';

interface Tool {
  name: string;
  lock: string;
  /** Keeps the versions that are locked already, where the tool can. */
  command: string;
}

const TOOLS: Tool[] = [
  { name: 'uv', lock: 'uv.lock', command: 'uv lock --no-cache' },
  {
    name: 'poetry',
    lock: 'poetry.lock',
    command: 'case $(poetry --version) in *" 1."*) poetry lock --no-update ;; *) poetry lock ;; esac',
  },
  { name: 'pdm', lock: 'pdm.lock', command: 'pdm lock --update-reuse' },
  { name: 'pipenv', lock: 'Pipfile.lock', command: 'pipenv lock' },
];

const MANIFEST = /(^|\/)(pyproject\.toml|Pipfile)$/;
/** Poetry wants the readme that a manifest names. */
const ALSO_READ = /(^|\/)(uv\.toml|README[^/]*)$/;

export const python: Locker = async ({ before, now }) => {
  const work: Relocking[] = [];
  if (!now.parts.some(({ name }) => name === 'python')) return work;
  for (const tool of TOOLS) {
    for (const folder of foldersWith(now.source, [tool.lock])) {
      const [old, current] = await Promise.all([before, now].map(({ source }) => declared(source, folder, tool)));
      if (old !== current) work.push(relocking(now.source, folder, tool));
    }
  }
  return work;
};

const filesIn = ({ files }: Source, folder: string, name: RegExp): string[] =>
  [...files.keys()].filter((path) => name.test(path) && isWithin(path, folder));

/** The parts of a project's manifests that its lock file follows. */
async function declared(source: Source, folder: string, { name }: Tool): Promise<string> {
  const projects = foldersWith(source, ['pyproject.toml', 'Pipfile']);
  const paths = filesIn(source, folder, MANIFEST).filter((path) => projects.includes(posix.dirname(path)));
  const parts = paths.map(async (path) => {
    const manifest = await readToml(source, path);
    if (path.endsWith('Pipfile')) return manifest;
    const keys = ['name', 'version', 'requires-python', 'dependencies', 'optional-dependencies'];
    return [keys.map((key) => at(manifest, 'project', key)), manifest['dependency-groups'], at(manifest, 'tool', name)];
  });
  return JSON.stringify(await Promise.all(parts));
}

function relocking(source: Source, folder: string, { name, lock, command }: Tool): Relocking {
  const path = posix.join(folder, lock);
  return async (verifier) => {
    const files = await source.read([path, ...filesIn(source, '.', MANIFEST), ...filesIn(source, folder, ALSO_READ)]);
    return withFiles(verifier, files, async (site) => {
      // Locking may build a source package, whose code must get no credentials.
      const user = usersIndexes(verifier.env).withoutCredentials;
      const guard = await verifier.vetDownloads?.({ source, parts: [] });
      const { ok, exit, output } = await shellOnline({ ...site, guard }, command, { ...user, cwd: folder });
      if (ok) return readBack(site, [path]);
      const isMissing = exit.kind === 'exited' && exit.code === 127;
      throw new SetupError(
        `${path} was not updated${isMissing ? `, since ${name} is not installed.` : `:\n${output}`}`,
      );
    });
  };
}
