// Gathers all that a project needs into flat lists. The tree's own packages are followed, never fetched.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { foldersWith } from '../../roots.ts';
import { SetupError } from '../../site.ts';
import type { Source } from '../../source.ts';
import { at, listOf, readText, stringsOf } from './manifests.ts';
import { urlOf } from './poetry.ts';
import { normal, type Project, readProject, testExtras } from './project.ts';

export interface Requirements {
  wanted: Set<string>;
  constraints: Set<string>;
  /** Lines that say where to look for packages. */
  options: Set<string>;
  /** The project and the packages of the tree that it needs, by folder, each with the extras in use. */
  local: Map<string, Project & { used: Set<string> }>;
  /** Wheels and source archives in the tree. */
  archives: Set<string>;
}

const CHECKING = '{dev,develop,development,test,tests,testing,lint}';
const REQUIREMENT_FILES = [
  `{requirements,requirements{-,_,.}${CHECKING},${CHECKING}{-,_}requirements,{test,tests}/requirements{,-test,_test}}.txt`,
  `requirements/{base,common,core,install,runtime,main,local,default,requirements,${CHECKING}}.txt`,
];

const FOR_DEVELOPING = /dev|lint|local/i;

const OPTION = /^(-[a-zA-Z]|--[a-z-]+)[\s=]*(.*)$/;
const INDEX_OPTION = /^(-i|--index-url|--extra-index-url|--no-index|--pre)$/;
const NAMED = /^([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:@\s*([^\s;]+)|[(=~!<>][^;]*)?\s*(;.*)?$/;
const LOCATED = /^([^;[]+?)\s*(?:\[([^\]]*)\])?\s*(;.*)?$/;
const REMOTE = /^(?!file:)[\w+]+:\/\//;
const ARCHIVE = /\.(whl|tar\.gz|zip)$/;

export const nameOf = (requirement: string): string => normal(/^[\w.-]*/.exec(requirement)?.[0] ?? '');

/** The logical lines of a requirements file. Hashes go, since one hash would make pip demand them of pytest too. */
const linesOf = (text: string): string[] =>
  text
    .replace(/(^|\s)#.*/g, '$1')
    .replace(/\\\r?\n/g, ' ')
    .split(/[\r\n]+/)
    .map((line) => line.replace(/--hash[=\s]\S+/g, '').trim())
    .filter(Boolean);

/** `more` are lines that the root needs besides those of its manifests. `lean` leaves out the groups and files for development. */
export async function gather(
  source: Source,
  root: Project,
  more: readonly string[],
  { lean = false } = {},
): Promise<Requirements> {
  const all: Requirements = {
    wanted: new Set(),
    constraints: new Set(),
    options: new Set(),
    local: new Map(),
    archives: new Set(),
  };
  const members = await membersOf(source, root);
  const seen = new Set<string>();

  async function addProject(folder: string, extras: readonly string[]): Promise<Project> {
    const known = all.local.get(folder);
    const project = known ?? { ...(await readProject(source, folder)), used: new Set<string>() };
    all.local.set(folder, project);
    const fresh = extras.map((extra) => normal(extra.trim())).filter((extra) => !project.used.has(extra));
    for (const extra of fresh) project.used.add(extra);
    const lines = [...(known ? [] : project.requires), ...fresh.flatMap((extra) => project.extras.get(extra) ?? [])];
    await addLines(lines, project);
    return project;
  }

  async function addFile(path: string, project: Project, into: Set<string>, from: string): Promise<void> {
    if (!source.files.has(path)) throw new SetupError(`${from} includes ${path}, which is not in the project. Add it.`);
    const key = `${into === all.wanted} ${path}`;
    if (seen.has(key)) return;
    seen.add(key);
    await addLines([await readText(source, path)], project, into, path);
  }

  async function addLines(texts: readonly string[], project: Project, into = all.wanted, file?: string): Promise<void> {
    const from = file ?? `The manifest in ${project.folder}`;
    for (const line of texts.flatMap(linesOf)) {
      const [, option, value = line] = OPTION.exec(line) ?? [];
      const beside = posix.join(file ? posix.dirname(file) : project.folder, value.replace(/^["']|["']$/g, ''));
      if (!option || option === '-e' || option === '--editable') await addRequirement(value, project, into, from);
      else if (/^(-[rc]|--(requirement|constraint))$/.test(option) && REMOTE.test(value)) continue;
      else if (option === '-r' || option === '--requirement') await addFile(beside, project, into, from);
      else if (option === '-c' || option === '--constraint') await addFile(beside, project, all.constraints, from);
      else if (option === '-f' || option === '--find-links') addLinks(REMOTE.test(value) ? value : beside);
      else if (option === '--group') await addGroup(normal(value), project);
      else if (INDEX_OPTION.test(option)) all.options.add(line);
    }
  }

  async function addGroup(name: string, project: Project): Promise<void> {
    const key = `group ${name} ${project.folder}`;
    if (seen.has(key)) return;
    seen.add(key);
    await addLines(project.groups.get(name) ?? [], project);
  }

  function addLinks(place: string): void {
    const archives = [...source.files.keys()].filter(
      (path) => ARCHIVE.test(path) && `${posix.dirname(path)}/` === posix.join(place, '/'),
    );
    for (const path of archives) all.archives.add(path);
    if (archives.length > 0 || REMOTE.test(place)) all.options.add(`--find-links ${place}`);
  }

  async function addRequirement(text: string, project: Project, into: Set<string>, from: string): Promise<void> {
    const [, name, extras, url, marker = ''] =
      (!ARCHIVE.test(text) || text.includes('@') ? NAMED.exec(text) : null) ?? [];
    if (!name) {
      const [, place = text, extras] = LOCATED.exec(text) ?? [];
      if (REMOTE.test(text)) into.add(text);
      else await addPath(pathOf(place, project), extras, from, true);
      return;
    }
    const own = [...all.local.values(), ...members].find((each) => each.name === normal(name));
    const origin = url ? { place: url, project } : sourceOf(name, [project, root]);
    if (own) await addProject(own.folder, extras?.split(',') ?? []);
    else if (!origin || into !== all.wanted) into.add(text);
    else if (REMOTE.test(origin.place))
      into.add(`${name}[${extras ?? ''}] @ ${origin.place} ${marker}`.replace('[]', ''));
    else await addPath(pathOf(origin.place, origin.project), extras, from, false);
  }

  async function addPath(path: string, extras: string | undefined, from: string, isInstall: boolean): Promise<void> {
    if (ARCHIVE.test(path) && source.files.has(path)) {
      all.archives.add(path);
      all.wanted.add(`./${path}${extras ? `[${extras}]` : ''}`);
    } else if (['pyproject.toml', 'setup.py', 'setup.cfg'].some((name) => source.files.has(posix.join(path, name)))) {
      const project = await addProject(path, extras?.split(',') ?? []);
      project.isPackage ||= isInstall || path !== root.folder;
    } else {
      throw new SetupError(
        `${from} requires "${path}", which is neither a valid requirement nor a package in the project. Mend that line.`,
      );
    }
  }

  for (const project of [root, ...members]) {
    await addProject(project.folder, testExtras(project));
    await addLines([...project.forChecks, ...(lean ? [] : project.forDeveloping)], project);
  }
  await addLines(more, root);
  const isRequirements = picomatch(REQUIREMENT_FILES, { nocase: true });
  const prefix = root.folder === '.' ? '' : `${root.folder}/`;
  for (const path of source.files.keys()) {
    const name = path.slice(prefix.length);
    if (path.startsWith(prefix) && isRequirements(name) && !(lean && FOR_DEVELOPING.test(name)))
      await addFile(path, root, all.wanted, path);
  }
  return all;
}

/** `{root:uri}` is Hatch's name for the project's folder, and `${PROJECT_ROOT}` is PDM's. */
const pathOf = (place: string, { folder }: Project): string =>
  posix.join(folder, place.replace(/^(\{root:uri\}|file:\/\/\/\$\{PROJECT_ROOT\}|file:)|#.*|^["']|["']$/g, ''), '.');

/** Where `[tool.uv.sources]` says that a package comes from, if not from an index. */
function sourceOf(name: string, projects: readonly Project[]): { place: string; project: Project } | undefined {
  return projects.flatMap((project) => {
    const sources = Object.entries(at(project.pyproject, 'tool', 'uv', 'sources') ?? {});
    const entries = sources.flatMap(([key, entry]) => (normal(key) === normal(name) ? listOf(entry) : []));
    return entries.flatMap((entry) => urlOf(entry) ?? []).map((place) => ({ place, project }));
  })[0];
}

/** The other packages of a uv workspace. */
export async function membersOf(source: Source, { folder, pyproject }: Project): Promise<Project[]> {
  const globs = (key: string): string[] =>
    stringsOf(at(pyproject, 'tool', 'uv', 'workspace', key)).map((glob) => posix.join(folder, glob, '.'));
  if (globs('members').length === 0) return [];
  const isMember = picomatch(globs('members'), { ignore: globs('exclude') });
  const folders = foldersWith(source, ['pyproject.toml']).filter((each) => each !== folder && isMember(each));
  return Promise.all(folders.map((each) => readProject(source, each)));
}
