// Cuts the command line's bundle into parts. Code costs time and memory even if it never runs, so the launcher reads a
// part only when one of its modules is first imported.
const { relative } = require('node:path');
const { build } = require('esbuild');

/**
 * Each part takes the targets of `import()` whose paths in src/ begin in one of these ways, with all that they import
 * statically, unless an earlier part has them.
 * @type {Record<string, string[]>}
 */
const PARTS = {
  // All that `belay ask` needs in order to read files and answer.
  main: [
    ...['shells/cli/commands/ask', 'shells/cli/person', 'workflows/chat/chat', 'agent/messages/mentioned'],
    ...['models/protocols/', 'models/catalogue', 'config/skills', 'config/command-files'],
  ],
  // What it needs in order to change files and run commands.
  tools: [
    ...['sandbox/bubblewrap', 'sandbox/namespace', 'sandbox/none', 'workspace/background', 'workspace/repositories'],
    ...['tools/approval', 'tools/background', 'tools/command', 'tools/jobs', 'tools/leeway', 'tools/reading-command'],
    ...['workflows/chat/changes', 'workflows/chat/turn-change'],
  ],
  // The commands that are run most often, and take least time.
  quick: ['shells/cli/commands/list', 'shells/cli/commands/status', 'shells/hook/main', 'workflows/hook/'],
  // Every target that no part names.
  rest: [],
  // The shells that stay open.
  shells: ['shells/terminal/', 'shells/server/', 'shells/daemon/', 'shells/acp/'],
};

/** Modules with state and classes must exist once. Text and packages are copied into each part that imports them. */
const OWN_MODULE = /^src\/.*\.ts$/;

/** @typedef {import('esbuild').Metafile['inputs']} Graph */

/** @type {(file: string) => string} */
const partNaming = (file) =>
  Object.keys(PARTS).find((part) => PARTS[part]?.some((start) => file.startsWith(`src/${start}`))) ?? 'rest';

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
  for (const part of Object.keys(PARTS)) {
    for (const { path } of targets) if (partNaming(path) === part) take(path, part);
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
