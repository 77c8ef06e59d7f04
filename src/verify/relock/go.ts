// What go.sum must hold follows from the imports, so Go is shown the project's code. It runs none of it.
import { readdirSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { type Ending, SetupError, type Site, shell } from '../site.ts';
import { type Source, textOf } from '../source.ts';
import { usersSettings } from '../toolchains/go/download.ts';
import { filesNamed, subjectsOf } from '../toolchains/go/modules.ts';
import { type Locker, type Relocking, readBack, withFiles } from './locker.ts';

const FOREIGN_IMPORT = /^(?:import |\t)(?:[\w.]+ )?"([\w-]+\.[\w./~-]+)"/gm;

/** A module is locked again when its go.mod changes, and from then on whenever its imports do. */
export const go: Locker = async ({ base, before, now }) => {
  const work: Relocking[] = [];
  for (const path of filesNamed(now.source, /^go\.mod$/)) {
    const differsFrom = (source: Source): boolean => source.files.get(path)?.id !== now.source.files.get(path)?.id;
    const isDue =
      differsFrom(before.source) || (differsFrom(base.source) && (await importsDiffer(before.source, now.source)));
    if (isDue) work.push(relocking(now.source, posix.dirname(path)));
  }
  return work;
};

async function importsDiffer(one: Source, other: Source): Promise<boolean> {
  const paths = [one, other].flatMap((source) => filesNamed(source, /\.go$/));
  const changed = [...new Set(paths)].filter((path) => one.files.get(path)?.id !== other.files.get(path)?.id);
  async function importsIn(source: Source): Promise<string> {
    const texts = [...(await source.read(changed)).values()].map(textOf);
    return String(texts.flatMap((text) => [...text.matchAll(FOREIGN_IMPORT)].map(([, path]) => path)));
  }
  return (await importsIn(one)) !== (await importsIn(other));
}

function relocking(source: Source, folder: string): Relocking {
  const [manifest, sums, vendor] = ['go.mod', 'go.sum', 'vendor'].map((name) => posix.join(folder, name)) as [
    string,
    string,
    string,
  ];
  const required = (files: Map<string, Buffer>): string[] => subjectsOf(textOf(files.get(manifest)), 'require');
  return async (verifier) => {
    const files = await source.read(filesNamed(source, /\.go$|^go\.(mod|sum)$/));
    return withFiles(verifier, files, async (site) => {
      const listed = await runGo(site, folder, 'list -mod=mod -e -deps -test -f "" ./... && go mod download');
      if (!listed.ok) throw new SetupError(`${sums} was not updated:\n${listed.output}`);
      const complete = readBack(site, [manifest, sums]);

      // Tidying would remove a requirement that the agent has added and not yet imported.
      const tidied = (await runGo(site, folder, 'mod tidy')).ok && readBack(site, [manifest, sums]);
      const added = required(files).filter((module) => !textOf(files.get(sums)).includes(`${module} `));
      if (!tidied || added.some((module) => !required(tidied).includes(module))) return complete;
      if (!source.files.has(`${vendor}/modules.txt`)) return tidied;

      const vendored = await runGo(site, folder, 'mod vendor');
      if (!vendored.ok) throw new SetupError(`${vendor} was not updated:\n${vendored.output}`);
      return readBack(site, [manifest, sums, ...filesUnder(site, vendor)]);
    });
  };
}

function runGo(site: Site, cwd: string, command: string): Promise<Ending> {
  const user = usersSettings(site.verifier.env);
  const own = { GOMODCACHE: join(site.folder, '.belay-deps'), GOFLAGS: '-modcacherw -buildvcs=false', GOWORK: 'off' };
  return shell(site, `go ${command}`, { ...user, env: { ...user.env, ...own }, cwd, network: 'unrestricted' });
}

const filesUnder = ({ folder }: Site, path: string): string[] =>
  readdirSync(join(folder, path), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
