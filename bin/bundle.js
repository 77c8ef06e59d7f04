const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { build } = require('esbuild');

/** A process that is just starting may still want an outdated bundle, so one is removed only at this age. */
const KEEP_MS = 60 * 60 * 1000;

/** Large and seldom needed, so they stay in node_modules and out of every start. Each must be CommonJS, or offer it. */
const EXTERNAL = [
  '@pydantic/genai-prices',
  '@modelcontextprotocol/sdk',
  'node-forge',
  'turndown',
  'yaml',
  'ws',
  'hono',
  '@hono/node-server',
  'pg',
  'pg-boss',
];

/** @type {import('esbuild').Plugin} */
const loaders = {
  name: 'loaders',
  setup(bundler) {
    // It looks for its binary beside itself.
    bundler.onLoad({ filter: /@vscode.ripgrep.lib.index\.js$/ }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replace('import.meta.url', 'resolveModule("@vscode/ripgrep")'),
    }));
    bundler.onLoad({ filter: /./ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: fs.readFileSync(path), loader: 'text' } : undefined,
    );
  },
};

/** The launcher calls this function, so the package's files are found from wherever the bundle lies. */
const OPENING = '(function (require, manifestPath) { "use strict"; const resolveModule = require.resolve;';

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
  define: { 'import.meta.url': 'manifestPath' },
  plugins: [loaders],
};

/** @type {Record<'cli' | 'library' | 'web', import('esbuild').BuildOptions>} */
const TARGETS = {
  cli: { ...FOR_NODE, entryPoints: ['src/program/main.ts'], banner: { js: OPENING }, footer: { js: '})' } },
  library: {
    ...FOR_NODE,
    entryPoints: { main: 'src/index.ts' },
    banner: { js: `${OPENING} const module = {};` },
    footer: { js: 'return module.exports; })' },
  },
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
 * Bundles the source into the first of the folders that can be written, and gives that one.
 * @param {keyof typeof TARGETS} target
 * @param {string} root
 * @param {string[]} folders
 * @returns {Promise<string>}
 */
async function bundle(target, root, folders) {
  const folder = folders.find((each) => isWritable(dirname(each)));
  if (!folder) throw new Error(`cannot write to ${folders.map(dirname).join(' or ')}. Set XDG_CACHE_HOME.`);
  removeOutdated(dirname(folder));

  // Built aside and renamed, so that two first starts can race and neither sees half a bundle.
  const draft = fs.mkdtempSync(`${folder}.draft-`);
  try {
    await build({ ...TARGETS[target], absWorkingDir: root, outdir: draft, bundle: true, logLevel: 'silent' });
    fs.chmodSync(draft, 0o755);
    fs.renameSync(draft, folder);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    if (!fs.existsSync(folder)) throw error;
  }
  return folder;
}

/**
 * @param {string} folder
 * @returns {boolean}
 */
function isWritable(folder) {
  try {
    fs.mkdirSync(folder, { recursive: true });
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} bundles
 * @returns {void}
 */
function removeOutdated(bundles) {
  for (const name of fs.readdirSync(bundles)) {
    const built = fs.statSync(join(bundles, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - built > KEEP_MS) fs.rmSync(join(bundles, name), { recursive: true, force: true });
  }
}

module.exports = { bundle };
