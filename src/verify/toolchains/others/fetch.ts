// Ruby's gems and PHP's packages. These fetches have the network, and none of the user's secrets.
import { mkdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { clip } from '../../../core/clip.ts';
import { shellOnline } from '../../online.ts';
import { codeOf, REMARK } from '../../script-code.ts';
import { type Ending, quote, SetupError, shell } from '../../site.ts';
import type { Source } from '../../source.ts';
import { withWholeTree } from '../../whole-tree.ts';
import type { FetchSite, Needs, Plan } from '../toolchain.ts';

/** Packagist sends Composer here for most packages. */
const ARCHIVES = ['https://api.github.com'];
const GEMS = '.belay-deps/gems';

const VERSIONS = String.raw`(, *\[?["'][~<>=! ]*\d[\w.]*["']\]?)*`;
const VALUE = String.raw`(true|false|nil|:\w+|["'][\w/-]+["']|\[ *(:\w+(, *:\w+)*)? *\]|%[iw]\[[\w ]*\])`;
const OPTION = '(require|groups?|platforms?)';
const OPTIONS = `(, *(${OPTION}:|:${OPTION} *=>) *${VALUE})*`;
const GEM = String.raw`(gem|\w+\.add_(runtime_|development_)?dependency)[ (]+["'][\w.-]+["']${VERSIONS}${OPTIONS}\)?`;
/** A line that declares a gem from the registry or the project's own version, and can do nothing else. */
const PLAIN_RUBY = new RegExp(String.raw`^(${GEM}|\w+\.version *= *["']\d[\w.]*["'])? *(#${REMARK})?$`, 'u');
const EMPTY_GROUP = /^group :\w+(, *:\w+)* do\nend\n/gm;

/** `isNeeded` says whether a manifest that its tool rejects keeps all checks from running. */
export type Fetcher = (
  source: Source,
  folder: string,
  isNeeded: boolean,
) => Promise<Pick<Plan, 'name' | 'dependencies' | 'prepare'>>;

/** A Gemfile is a program that may read any file, so Bundler has the whole tree. Gems that Ruby has are not fetched. */
export const bundler: Fetcher = async (source, folder, isNeeded) => {
  if (!source.files.has(posix.join(folder, 'Gemfile'))) return {};
  const inputs = [...source.files.keys()].filter((path) => /(^|\/)Gemfile[\w.]*$|\.gemspec$/.test(path));
  const gems = posix.join(GEMS, folder);

  async function fetch(outer: FetchSite): Promise<void> {
    const { verifier, folder: target, declared } = outer;
    const env = { GEM_HOME: join(target, gems), BUNDLE_RETRY: '1' };
    mkdirSync(env.GEM_HOME, { recursive: true });
    const ending = await withWholeTree(verifier, declared ?? source.tree, async (site, git) => {
      const offline = { cwd: folder, env, mounts: [git, { path: target, writable: true }] };
      const online = { ...offline, network: 'unrestricted' } as const;
      const keepLock = `cp Gemfile.lock ${quote(join(target, folder))}`;
      if (!declared) return shell(site, `{ bundle check || bundle install; } && ${keepLock}`, online);
      // Installing a gem runs the build of its native extension.
      const download = await shell(site, 'bundle check || bundle cache --no-install', online);
      const install = `bundle config unset --local no_install; { bundle check || bundle install --local; } && ${keepLock}`;
      return download.ok ? shell(site, install, offline) : download;
    });
    judge(outer, 'bundle install', ending, isNeeded ? [6, 7] : []);
  }
  const needs = (beside: string): Needs => ({ env: { GEM_HOME: join(beside, gems) }, mounts: [] });
  const files = await source.read(inputs);
  const scripts = [...files].filter(([path]) => !path.endsWith('.lock'));
  const programs = (): Map<string, string> =>
    new Map(scripts.map(([path, script]) => [path, codeOf(script, PLAIN_RUBY).replace(EMPTY_GROUP, '')]));
  return { name: 'ruby', dependencies: { files, folders: [gems], fetch, needs, programs, runsTree: true } };
};

/** Composer runs no script or plugin as it fetches. The autoloader lists the project's classes, so each checkout makes its own. */
export const composer: Fetcher = async (source, folder, isNeeded) => {
  const [manifest, lock, vendor] = ['composer.json', 'composer.lock', 'vendor'].map((name) =>
    posix.join(folder, name),
  ) as [string, string, string];
  if (!source.files.has(manifest) || source.files.has(`${vendor}/autoload.php`)) return {};

  async function fetch(site: FetchSite): Promise<void> {
    const options = '--no-interaction --no-scripts --no-plugins --no-autoloader';
    // Where the lock file lacks a requirement, only the packages that it lacks are looked up.
    const script = `composer install ${options}; status=$?; [ $status = 4 ] || exit $status
      composer update ${options} $(php -r ${quote(UNLOCKED)})`;
    const ending = await shellOnline(site, script, { cwd: folder }, { origins: ARCHIVES });
    judge(site, 'composer install', ending, isNeeded ? [2] : []);
  }
  return {
    name: 'php',
    dependencies: { files: await source.read([manifest, lock]), folders: [vendor], fetch },
    prepare: [{ package: folder, command: 'composer dump-autoload --dev --no-scripts --no-plugins' }],
  };
};

const UNLOCKED = `[$manifest, $lock] = [json_decode(file_get_contents("composer.json"), true), json_decode(file_get_contents("composer.lock"), true)];
$locked = array_column([...$lock["packages"], ...$lock["packages-dev"] ?? []], "name");
echo implode(" ", preg_grep("~/~", array_diff(array_keys(($manifest["require"] ?? []) + ($manifest["require-dev"] ?? [])), $locked)));`;

/** With `rejections`, the tool says that the manifest is at fault. After other failures the machine's libraries may do. */
function judge(
  { verifier, onIncomplete }: FetchSite,
  command: string,
  { ok, exit, output }: Ending,
  rejections: readonly number[],
): void {
  if (ok) return;
  if (exit.kind === 'exited' && rejections.includes(exit.code)) {
    throw new SetupError(
      `\`${command}\` failed:\n${output}\nMend the manifest, or fetch with \`verify.install\` in the config.`,
    );
  }
  onIncomplete?.();
  verifier.onProgress(
    `\`${command}\` failed, so the checks have only the libraries of this machine:\n${clip(output, 800)}`,
  );
}
