// Go's proxy passes a module's path and version on to the host that the path names, and either could carry the project's
// source there. So an agent's change may ask only for modules on known hosts, and for those that they require.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError, shell } from '../../site.ts';
import { textOf } from '../../source.ts';
import type { FetchSite, Needs } from '../toolchain.ts';
import { directivesOf } from './modules.ts';

/** Comments, strings and words. */
const TOKEN = /\/\/[^\n]*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\[^\n])*"|`[^`]*`|[\p{L}\p{N}_]+/gu;

interface Wanted {
  path: string;
  version: string | undefined;
}

export const unknownModule = (path: string): SetupError =>
  new SetupError(
    `The change would have Go ask ${path.split('/')[0]} for ${path.slice(0, 100)}, and neither the project nor the user has named that host. ` +
      `Use a module from another. The user can allow it by naming https://${path.split('/')[0]} in a message.`,
  );

/** The paths that a Go file imports. Imports come before every other declaration. */
export function importedBy(code: string): string[] {
  const paths: string[] = [];
  for (const [token] of code.matchAll(TOKEN)) {
    if (['func', 'var', 'const', 'type'].includes(token)) break;
    if (/^["`]/.test(token)) paths.push(token.slice(1, -1));
  }
  return paths;
}

/** What a go.mod or go.work makes Go look up. */
function wantedBy(manifest: string): Wanted[] {
  return directivesOf(manifest).flatMap(({ verb, words }) => {
    const [path, version] = verb === 'replace' ? words.slice(words.indexOf('=>') + 1) : words;
    const isModule = ['require', 'replace', 'tool'].includes(verb) && path && !/^\.{0,2}\/|^\.\.?$/.test(path);
    return isModule ? { path, version } : [];
  });
}

/** Throws `SetupError` if a go.mod or go.work among these files names a module that must not be looked up. */
export async function refuseUnknownModules(
  site: FetchSite,
  files: ReadonlyMap<string, Buffer>,
  needs: Needs,
): Promise<void> {
  const hosts = await site.guard?.hosts();
  const manifests = [...files].flatMap(([path, content]) =>
    /(^|\/)go\.(mod|work)$/.test(path) ? textOf(content) : [],
  );
  const wanted = manifests.flatMap(wantedBy);
  const unknown = wanted.filter(({ path }) => hosts && !hosts.hasModule(path));
  if (unknown.length === 0) return;

  // Go lists indirect requirements in go.mod. One that a published module has at that very version carries nothing.
  const replaced = manifests.flatMap(directivesOf).flatMap(({ verb, words }) => (verb === 'replace' ? words[0] : []));
  const known = wanted.filter((each) => each.version && !unknown.includes(each) && !replaced.includes(each.path));
  const graph = await graphOf(site, known, needs);
  const refused = unknown.find(({ path, version }) => !graph.includes(`${path}@${version}`));
  if (refused) throw unknownModule(refused.path);
}

/** Every `path@version` that these modules require, directly or not. */
async function graphOf(site: FetchSite, modules: readonly Wanted[], { env, mounts }: Needs): Promise<string[]> {
  const folder = mkdtempSync(join(site.folder, '.graph-'));
  const lines = modules.map(({ path, version }) => `require ${JSON.stringify(path)} ${JSON.stringify(version)}\n`);
  writeFileSync(join(folder, 'go.mod'), `module graph\n${lines.join('')}`);
  let listing = '';
  const { ok, output } = await shell(site, 'cd "$GRAPH" && go mod graph', {
    env: { ...env, GRAPH: folder, GOWORK: 'off', GOFLAGS: '-modcacherw -mod=mod' },
    mounts,
    network: 'unrestricted',
    onText(text) {
      listing += text;
    },
  });
  rmSync(folder, { recursive: true, force: true });
  if (!ok) throw new SetupError(`\`go mod graph\` failed:\n${output}\nMend go.mod.`);
  return listing.split(/\s+/);
}
