// Which files of which installed packages Belay runs. All paths are from the root of the clone.
const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { build } = require('esbuild');
const { buildTarget, EXTERNAL } = require('./targets.js');

const root = dirname(__dirname);

/** These have a binary for each platform, so only npm can choose what to install. */
const NATIVE = ['@vscode/ripgrep', 'esbuild', 'libsql'];

const PARSERS = '@vscode/tree-sitter-wasm';
/** The source loads these through `createRequire`, which esbuild does not follow. */
const REQUIRED = [PARSERS, 'fast-xml-parser', 'highlight.js/lib/common'];

/** @satisfies {import('esbuild').BuildOptions} */
const IN_MEMORY = {
  absWorkingDir: root,
  outdir: root,
  bundle: true,
  write: false,
  metafile: true,
  preserveSymlinks: true,
  logLevel: 'silent',
};

/** @type {(file: string) => string | undefined} */
const packageOf = (file) => /^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0];

/**
 * The files that Node reads when it requires these modules. Later versions of Node also heed `module-sync`.
 * @param {string[]} modules
 * @returns {Promise<string[]>}
 */
async function filesBehind(modules) {
  const stdin = { contents: modules.map((name) => `require('${name}');`).join(''), resolveDir: root };
  const traces = await Promise.all(
    [[], ['module-sync']].map((conditions) => build({ ...IN_MEMORY, stdin, platform: 'node', conditions })),
  );
  return traces.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {})).filter(packageOf);
}

/** @returns {string[]} */
function parserFiles() {
  const dialects = fs.readFileSync(join(root, 'src/verify/syntax/languages.ts'), 'utf8');
  const grammars = [...dialects.matchAll(/grammar: '(.+?)'/g)].map(([, name]) => `tree-sitter-${name}`);
  return ['tree-sitter', ...grammars].map((name) => `node_modules/${PARSERS}/wasm/${name}.wasm`);
}

/**
 * @typedef {object} Survey
 * @property {{target: string, files: import('esbuild').OutputFile[]}[]} bundles
 * @property {string[]} modules What the bundles require when they run, native packages apart.
 * @property {string[]} unbundled The files behind those modules, and the parsers.
 * @property {string[]} packages The folder of each package that has code in a bundle or among those files.
 */

/**
 * Bundles every target in memory.
 * @returns {Promise<Survey>}
 */
async function survey() {
  const built = await Promise.all(
    /** @type {const} */ (['cli', 'library', 'web']).map(async (target) => {
      const results = await buildTarget(target, IN_MEMORY);
      const files = results.flatMap(({ outputFiles = [] }) => outputFiles);
      return { target, files, outputs: results.flatMap(({ metafile }) => Object.values(metafile?.outputs ?? {})) };
    }),
  );
  const outputs = built.flatMap((each) => each.outputs);
  const external = outputs
    .flatMap(({ imports }) => imports.map(({ path }) => path))
    .filter((path) => EXTERNAL.some((name) => `${path}/`.startsWith(`${name}/`) && !NATIVE.includes(name)));
  const modules = [...new Set([...external, ...REQUIRED])];
  const unbundled = [...new Set([...(await filesBehind(modules)), ...parserFiles()])];
  const used = [...unbundled, ...outputs.flatMap(({ inputs }) => Object.keys(inputs))];
  const packages = [...new Set(used.flatMap((file) => packageOf(file) ?? []))].sort();
  return { bundles: built, modules, unbundled, packages };
}

module.exports = { NATIVE, survey };
