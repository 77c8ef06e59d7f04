// What esbuild makes of the source.
const fs = require('node:fs');
const { build } = require('esbuild');
const { buildInParts } = require('./parts.js');

/** Large and seldom needed, so they stay in node_modules and out of every start. Each must be CommonJS, or offer it. */
const EXTERNAL = [
  '@pydantic/genai-prices',
  '@modelcontextprotocol/sdk',
  'esbuild',
  'node-forge',
  'turndown',
  'yaml',
  'ws',
  'hono',
  '@hono/node-server',
  'pg',
  'pg-boss',
];

/** By a relative path, since resolving a package's `exports` would load Node's resolver of ES modules. */
const LIBSQL = 'resolveModule("./libsql/index.js", { paths: resolveModule.paths("libsql") })';

/** @type {[file: RegExp, before: string, after: string][]} */
const PATCHES = [
  // These two look for their binaries beside themselves.
  [/@vscode.ripgrep.lib.index\.js$/, 'import.meta.url', 'resolveModule("@vscode/ripgrep")'],
  [/node_modules.libsql.index\.js$/, 'require(`', `require("node:module").createRequire(${LIBSQL})(\``],
  // commander needs this only for subcommands that are programs of their own, and Belay has none.
  [/commander.lib.command\.js$/, "require('node:child_process')", 'undefined'],
  // To tell glibc from musl, libsql's loader has Node write a whole diagnostic report, which takes 5 ms.
  [/@neon-rs.load.dist.index\.js$/, 'return isGlibc()', 'return require("detect-libc").familySync() === "glibc"'],
];

/** @type {import('esbuild').Plugin} */
const loaders = {
  name: 'loaders',
  setup(bundler) {
    for (const [filter, before, after] of PATCHES) {
      bundler.onLoad({ filter }, ({ path }) => ({ contents: fs.readFileSync(path, 'utf8').replace(before, after) }));
    }
    bundler.onLoad({ filter: /./ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: fs.readFileSync(path), loader: 'text' } : undefined,
    );
  },
};

/** The launcher calls this function, so packages are found from `anchor`, wherever the bundle lies. */
const OPENING = '(function (require, anchor) { "use strict"; const resolveModule = require.resolve, module = {};';

/** @type {import('esbuild').BuildOptions} */
const FOR_NODE = {
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: EXTERNAL,
  // An `import()` of bundled code still puts off running it. One of any other module becomes a `require`.
  supported: { 'dynamic-import': false },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  define: { 'import.meta.url': 'anchor' },
  banner: { js: OPENING },
  footer: { js: 'return module.exports; })' },
  plugins: [loaders],
};

/** @typedef {'cli' | 'library' | 'web'} Target */

/** @type {Record<Target, import('esbuild').BuildOptions>} */
const TARGETS = {
  cli: FOR_NODE,
  library: { ...FOR_NODE, entryPoints: { main: 'src/index.ts' } },
  web: {
    entryPoints: ['web/index.html', 'web/icon.svg', 'web/home-screen.png', 'web/main.tsx'],
    format: 'esm',
    target: ['chrome123', 'firefox121', 'safari17.5'],
    // Named here, since esbuild reads no tsconfig.json of a package that is installed.
    jsx: 'automatic',
    loader: { '.html': 'copy', '.svg': 'copy', '.png': 'copy', '.woff2': 'file' },
    minify: true,
  },
};

/**
 * @param {Target} target
 * @param {import('esbuild').BuildOptions & {absWorkingDir: string}} given Its plugins come before the target's own.
 * @returns {Promise<import('esbuild').BuildResult[]>}
 */
async function buildTarget(target, given) {
  const plugins = [...(given.plugins ?? []), ...(TARGETS[target].plugins ?? [])];
  const options = { ...TARGETS[target], ...given, plugins };
  return target === 'cli' ? buildInParts(options, 'src/program/main.ts') : [await build(options)];
}

module.exports = { buildTarget, EXTERNAL };
