// What go.sum must hold follows from the imports, so Go is shown the project's code. It runs none of it.
import { readdirSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { type Ending, SetupError, type Site, shell } from '../site.ts';
import { type Source, textOf } from '../source.ts';
import { usersSettings } from '../toolchains/go/download.ts';
import { importedBy, refuseUnknownModules, unknownModule } from '../toolchains/go/module-hosts.ts';
import { directivesOf, enclosing, filesNamed, subjectsOf } from '../toolchains/go/modules.ts';
import type { Needs } from '../toolchains/toolchain.ts';
import type { KnownHosts } from '../verifier.ts';
import { type Locker, type Relocking, readBack, withFiles } from './locker.ts';

const FOREIGN_IMPORT = /^(?:import |\t)(?:[\w.]+ )?"([\w-]+\.[\w./~-]+)"/gm;

/** A module is locked again when its go.mod changes, and from then on whenever its imports do. */
export const go: Locker = async ({ base, before, now }) => {
  const work: Relocking[] = [];
  for (const path of filesNamed(now.source, /^go\.mod$/)) {
    const differsFrom = (source: Source): boolean => source.files.get(path)?.id !== now.source.files.get(path)?.id;
    const isDue =
      differsFrom(before.source) || (differsFrom(base.source) && (await importsDiffer(before.source, now.source)));
    if (isDue) work.push(relocking(base.source, now.source, posix.dirname(path)));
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

/** Go looks up every import that no required module has. The module's own packages, and the base's imports, are safe. */
async function refuseUnknownImports(hosts: KnownHosts, base: Source, source: Source, folder: string): Promise<void> {
  const manifest = posix.join(folder, 'go.mod');
  const text = textOf((await source.read([manifest])).get(manifest));
  const isOwn = (path: string): boolean => enclosing(source, posix.dirname(path), 'go.mod') === folder;
  const code = filesNamed(source, /\.go$/);
  const name = subjectsOf(text, 'module')[0] ?? '';
  const packages = code.filter(isOwn).map((path) => posix.join(name, posix.relative(folder, posix.dirname(path))));
  const usesOthers = directivesOf(text).some(({ verb }) => verb === 'replace');
  const changed = code.filter(
    (path) => (usesOthers || isOwn(path)) && source.files.get(path)?.id !== base.files.get(path)?.id,
  );
  const importsIn = async (each: Source): Promise<string[]> =>
    [...(await each.read(changed)).values()].flatMap((content) => importedBy(textOf(content)));
  const safe = new Set([...packages, ...(await importsIn(base))]);
  const unknown = (await importsIn(source)).find((path) => !safe.has(path) && !hosts.hasModule(path));
  if (unknown) throw unknownModule(unknown);
}

function relocking(base: Source, source: Source, folder: string): Relocking {
  const [manifest, sums, vendor] = ['go.mod', 'go.sum', 'vendor'].map((name) => posix.join(folder, name)) as [
    string,
    string,
    string,
  ];
  const required = (files: Map<string, Buffer>): string[] => subjectsOf(textOf(files.get(manifest)), 'require');
  return async (verifier) => {
    const files = await source.read(filesNamed(source, /\.go$|^go\.(mod|sum)$/));
    const guard = await verifier.vetDownloads?.({ source, parts: [] });
    if (guard) await refuseUnknownImports(await guard.hosts(), base, source, folder);
    return withFiles(verifier, files, async (site) => {
      await refuseUnknownModules({ ...site, guard }, files, needsOf(site));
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

function needsOf({ verifier, folder }: Site): Needs {
  const user = usersSettings(verifier.env);
  const own = { GOMODCACHE: join(folder, '.belay-deps'), GOFLAGS: '-modcacherw -buildvcs=false', GOWORK: 'off' };
  return { ...user, env: { ...user.env, ...own } };
}

const runGo = (site: Site, cwd: string, command: string): Promise<Ending> =>
  shell(site, `go ${command}`, { ...needsOf(site), cwd, network: 'unrestricted' });

const filesUnder = ({ folder }: Site, path: string): string[] =>
  readdirSync(join(folder, path), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
