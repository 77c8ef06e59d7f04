// What Gradle runs of a build: all of its files, except for the declarations of what the project's own code uses.
import { posix } from 'node:path';
import { hashOf } from '../../../core/hash.ts';
import { isWithin } from '../../roots.ts';
import { codeOf, REMARK } from '../../script-code.ts';
import { type Source, textOf } from '../../source.ts';
import { at, entriesOf, readToml, stringsOf } from '../python/manifests.ts';

const SCRIPT = /\.gradle(\.kts)?$/;
const CATALOG = /\.versions\.toml$/;
const DATA = /(^|\/)(gradle\.lockfile|versions\.(props|lock)|verification-metadata\.xml)$/;

const CONFIGURATION = String.raw`\w*(api|implementation|compileOnly|runtimeOnly|annotationProcessor)|kapt|ksp|include`;
const TEXT = String.raw`(?:[\w.:@+-]|\$\{[\w.]+\}|\$(?=\w))+`;
const ARGUMENT = `((group|name|version|classifier) *[:=] *)?("${TEXT}"|'${TEXT}')`;
const WRAPPER = String.raw`(platform|enforcedPlatform|project|testFixtures|kotlin)\(`;
const DECLARATION = String.raw`(${CONFIGURATION})[ (]+(${WRAPPER})*(${ARGUMENT}(, *${ARGUMENT})*|(libs|projects)\.[\w.]+)\)*;?`;
const PLAIN = new RegExp(String.raw`^(${DECLARATION}|dependencies *\{ *${DECLARATION} *\})? *(//${REMARK})?$`, 'iu');
const EMPTY_BLOCK = /^dependencies *\{\n\}\n/gm;
const VERSION_PROPERTY = /^([\w.-]+) *= *\d[\w.+-]*\n/gm;

export async function programsOf(source: Source, files: ReadonlyMap<string, Buffer>): Promise<Map<string, string>> {
  // What these builds depend on is loaded into Gradle itself.
  const included = [...files].flatMap(([path, content]) =>
    [...textOf(content).matchAll(/\bincludeBuild[ (]+["']([^"']+)/g)]
      .map(([, folder = '']) => posix.join(posix.dirname(path), folder).replace(/\/$/, ''))
      .filter((folder) => folder !== '.'),
  );
  const isBuildLogic = (path: string): boolean =>
    /(^|\/)(buildSrc|build-logic)\//.test(path) || included.some((folder) => isWithin(path, folder));

  const programs = new Map<string, string>();
  let code = '';
  for (const [path, content] of files) {
    const isScript = SCRIPT.test(path) && !isBuildLogic(path);
    const own = isScript ? codeOf(content, PLAIN).replace(EMPTY_BLOCK, '') : textOf(content);
    if (isScript || isBuildLogic(path)) code += own;
    if (isBuildLogic(path) || !DATA.test(path)) programs.set(path, isScript ? own : hashOf(content));
  }

  // A version or a catalog's entry that the code names may choose a plugin.
  const isNamed = (name: string): boolean =>
    new RegExp(String.raw`\b${name.replace(/[^a-z\d]/gi, '.?')}\b`, 'i').test(code);
  for (const [path, content] of files) {
    if (isBuildLogic(path)) continue;
    if (CATALOG.test(path)) programs.set(path, pluginsIn(await readToml(source, path), code));
    if (posix.basename(path) !== 'gradle.properties') continue;
    const settings = codeOf(content, /^#/);
    programs.set(
      path,
      settings.replace(VERSION_PROPERTY, (line, name) => (isNamed(name) ? line : '')),
    );
  }
  return programs;
}

/** A catalog's plugins, the entries that `code` names, and what those refer to. */
function pluginsIn(catalog: unknown, code: string): string {
  const isNamed = (alias: string): boolean =>
    new RegExp(String.raw`(libs\.(\w+\.)?|["'])${alias.replace(/[^a-z\d]/gi, '.')}(?![\w-])`, 'i').test(code);
  const named = (table: string, also: string[] = []): [string, unknown][] =>
    entriesOf(at(catalog, table)).filter(([alias]) => also.includes(alias) || isNamed(alias));
  const bundles = named('bundles');
  const bundled = bundles.flatMap(([, aliases]) => stringsOf(aliases));
  const entries = [...entriesOf(at(catalog, 'plugins')), ...named('libraries', bundled)];
  const references = entries.flatMap(([, entry]) => stringsOf(at(entry, 'version', 'ref')));
  return [...bundles, ...entries, ...named('versions', references)].map((entry) => JSON.stringify(entry)).join('\n');
}
