import { posix } from 'node:path';
import picomatch from 'picomatch';
import { messageOf } from '../../../core/errors.ts';
import { SetupError } from '../../site.ts';
import { type Source, textOf } from '../../source.ts';

export type Manifest = Record<string, unknown>;

export interface Package {
  /** Relative to the project. The root is `.`. */
  folder: string;
  manifest: Manifest;
}

/** The root, then the workspace's packages, each after those that it depends on. */
export type Packages = [Package, ...Package[]];

export const DEPENDENCY_KEYS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];

/** The entries of a manifest's field that are strings, whatever the field holds. */
export const stringsOf = (field: unknown): Map<string, string> =>
  new Map(Object.entries(field ?? {}).filter((entry): entry is [string, string] => typeof entry[1] === 'string'));

export const requirementsOf = (manifest: Manifest): [name: string, range: string][] =>
  DEPENDENCY_KEYS.flatMap((key) => [...stringsOf(manifest[key])]);

export function parseManifest(text: string, path: string): Manifest {
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === 'object' && value && !Array.isArray(value)) return value as Manifest;
    throw new Error('it is not an object');
  } catch (error) {
    throw new SetupError(`${path} is not valid (${messageOf(error)}). Mend it: npm takes only plain JSON.`);
  }
}

export async function readPackages(source: Source, folders: readonly string[]): Promise<Package[]> {
  const contents = await source.read(folders.map((folder) => posix.join(folder, 'package.json')));
  return [...contents].map(([path, content]) => ({
    folder: posix.dirname(path),
    manifest: parseManifest(textOf(content), path),
  }));
}

/** The top-level entries of pnpm-workspace.yaml, each with its text. */
export async function pnpmSettings(source: Source, folder: string): Promise<Map<string, string>> {
  const [content] = (await source.read([posix.join(folder, 'pnpm-workspace.yaml')])).values();
  const blocks = textOf(content).split(/^(?=[^\s#-])/m);
  return new Map(blocks.map((block) => [block.split(':', 1)[0] as string, block]));
}

export async function packagesOf(source: Source, folder: string): Promise<Packages> {
  const [root] = (await readPackages(source, [folder])) as [Package];
  const workspaces = root.manifest.workspaces as Manifest | undefined;
  const yaml = (await pnpmSettings(source, folder)).get('packages')?.replace(/^packages:|#.*/g, '');
  const listed = yaml?.match(/[^\s"',[\]-][^\s"',[\]]*/g) ?? stringsOf(workspaces?.packages ?? workspaces).values();
  const globs = [...listed];
  if (globs.length === 0) return [root];

  const manifestsAt = (glob: string): string => posix.join(folder, glob.replace(/^!/, ''), 'package.json');
  const excluded = globs.filter((glob) => glob.startsWith('!')).map(manifestsAt);
  const included = globs.filter((glob) => !glob.startsWith('!')).map(manifestsAt);
  const isMember = picomatch(included, { ignore: ['**/node_modules/**', ...excluded] });
  const paths = [...source.files.keys()].filter((path) => path.endsWith('/package.json') && isMember(path));
  const members = paths.map(posix.dirname).filter((member) => member !== folder);
  return [root, ...inBuildOrder(await readPackages(source, members))];
}

/** For each of a workspace's packages, the folders of those that it depends on. */
export function usesOf([, ...members]: Packages): Map<string, string[]> {
  const folders = new Map(members.map(({ folder, manifest }) => [manifest.name, folder]));
  const usedBy = (manifest: Manifest): string[] =>
    requirementsOf(manifest).flatMap(([name]) => folders.get(name) ?? []);
  return new Map(members.map(({ folder, manifest }) => [folder, usedBy(manifest)]));
}

function inBuildOrder(members: readonly Package[]): Package[] {
  const byName = new Map(members.map((member) => [member.manifest.name, member]));
  const seen = new Set<Package>();
  function visit(member: Package | undefined): Package[] {
    if (!member || seen.has(member)) return [];
    seen.add(member);
    return [...requirementsOf(member.manifest).flatMap(([name]) => visit(byName.get(name))), member];
  }
  return members.flatMap(visit);
}
