// Cuts the command line's bundle into parts. Code costs time and memory even if it never runs, so the launcher reads a
// part only when one of its modules is first imported.
const { relative } = require('node:path');
const { build } = require('esbuild');

/**
 * Each part takes the targets of `import()` that match its pattern, with all that those import statically, unless an
 * earlier part has them.
 * @type {Record<string, RegExp>}
 */
const PARTS = {
  // All that `belay ask` needs in order to read files and answer.
  main: /commands\/ask\.ts|chat\/chat\.ts|models\/protocols\//,
  // What it needs in order to change files and run commands.
  tools:
    /sandbox\/(bubblewrap|namespace|none)|src\/tools\/(?!mcp|web|custom|git-remote)|workspace\/(background|repositories|git-)|chat\/(turn-)?change/,
  // The other commands that print and end, with their workflows.
  commands: /^src\/(?!shells\/(terminal|server|daemon|acp)\/)/,
  // The shells that stay open.
  shells: /./,
};

/** Modules with state and classes must exist once. Text and packages are copied into each part that imports them. */
const OWN_MODULE = /^src\/.*\.ts$/;

/** @typedef {import('esbuild').Metafile['inputs']} Graph */

/**
 * @param {Graph} graph
 * @param {string} entry
 * @returns {Map<string, string>} The part of each of Belay's own modules.
 */
function assignParts(graph, entry) {
  const imports = Object.values(graph).flatMap((file) => file.imports);
  const targets = imports.filter(({ kind, path }) => kind === 'dynamic-import' && OWN_MODULE.test(path));
  const partOf = new Map();
  /** @type {(file: string, part: string) => void} */
  const take = (file, part) => {
    if (partOf.has(file)) return;
    partOf.set(file, part);
    for (const { path, kind } of graph[file]?.imports ?? []) {
      if (kind !== 'dynamic-import' && OWN_MODULE.test(path)) take(path, part);
    }
  };
  take(entry, 'main');
  for (const [part, pattern] of Object.entries(PARTS)) {
    for (const { path } of targets) if (pattern.test(path)) take(path, part);
  }
  return partOf;
}

/**
 * Builds one file for each part. Such a file exports a table of the modules that other parts import, and it requires
 * theirs as `#PART/PATH`, which the launcher looks up.
 * @param {import('esbuild').BuildOptions & {absWorkingDir: string}} options
 * @param {string} entry
 * @returns {Promise<import('esbuild').BuildResult[]>}
 */
async function buildInParts(options, entry) {
  const root = options.absWorkingDir;
  const own = await build({ ...options, entryPoints: [entry], packages: 'external', write: false, metafile: true });
  const graph = own.metafile.inputs;
  const partOf = assignParts(graph, entry);
  const crossing = [...partOf].flatMap(([importer, part]) =>
    (graph[importer]?.imports ?? [])
      .filter(({ path }) => (partOf.get(path) ?? part) !== part)
      .map(({ path, original }) => ({ path, as: `${importer} ${original}` })),
  );
  const names = new Map(crossing.map(({ path, as }) => [as, `#${partOf.get(path)}/${path}`]));

  /** @type {import('esbuild').Plugin} */
  const otherParts = {
    name: 'other parts',
    setup(bundler) {
      bundler.onResolve({ filter: /\.ts$/ }, ({ importer, path }) => {
        const name = names.get(`${relative(root, importer)} ${path}`);
        return name ? { path: name, external: true } : undefined;
      });
    },
  };
  const shared = [...new Set([entry, ...crossing.map(({ path }) => path)])];
  return Promise.all(
    Object.keys(PARTS).map((part) => {
      const rows = shared
        .filter((file) => partOf.get(file) === part)
        .map((file) => `${JSON.stringify(file)}: () => require(${JSON.stringify(`./${file}`)})`);
      return build({
        ...options,
        stdin: { contents: `module.exports = {${rows}};`, resolveDir: root },
        entryNames: part,
        plugins: [otherParts, ...(options.plugins ?? [])],
      });
    }),
  );
}

module.exports = { buildInParts };
