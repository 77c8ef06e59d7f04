// Bundles a Belay that came as source, and lists what the bundle depends on.
const fs = require('node:fs');
const { isBuiltin } = require('node:module');
const { basename, dirname, join, relative } = require('node:path');
const { buildTarget } = require('./targets.js');

/** A process that is just starting may still want an outdated bundle, so one is removed only at this age. */
const KEEP_MS = 60 * 60 * 1000;

const BUILD_FILES = ['package.json', 'bin/bundle.js', 'bin/launch.js', 'bin/parts.js', 'bin/targets.js'];

/** The folder of the installed package that a file lies in, and the name of the package that an import asks for. */
const PACKAGE_FOLDER = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/;
const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/;

/**
 * Names each path on which the bundle depends, before it is read. For an installed package these are its manifest and
 * every place where Node looks for it first, so the list holds for any installer and layout.
 * @param {string} root
 * @param {(path: string) => void} note
 * @returns {import('esbuild').Plugin}
 */
function noteInputs(root, note) {
  /** @type {(file: string) => string} */
  const packageOf = (file) => {
    const isOwn = file.startsWith(`${root}/`) && !file.includes('/node_modules/', root.length);
    return isOwn ? root : (PACKAGE_FOLDER.exec(file)?.[0] ?? dirname(file));
  };
  /** @type {(name: string, from: string) => void} */
  const noteSearch = (name, from) => {
    const folder = join(from, 'node_modules', name);
    if (basename(from) !== 'node_modules') note(folder);
    if (fs.existsSync(folder)) note(join(folder, 'package.json'));
    else if (dirname(from) !== from) noteSearch(name, dirname(from));
  };
  // An installer replaces a package whole, so an installed Belay's manifest stands for its thousand source files.
  const isInstalled = PACKAGE_FOLDER.test(root);
  return {
    name: 'inputs',
    setup(bundler) {
      bundler.onResolve({ filter: /^[@\w]/ }, ({ path, importer }) => {
        if (importer && !isBuiltin(path)) noteSearch(PACKAGE_NAME.exec(path)?.[0] ?? path, packageOf(importer));
        return undefined;
      });
      bundler.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => {
        if (packageOf(path) === root ? !isInstalled : !PACKAGE_FOLDER.test(path)) note(path);
        return undefined;
      });
    },
  };
}

/**
 * Bundles the source into a new folder in the first of the `places` that can be written, and gives that folder.
 * @param {import('./targets.js').Target} target
 * @param {{root: string, places: string[], stampOf(path: string): number, isWritable(folder: string): boolean}} launcher
 * @returns {Promise<string>}
 */
async function bundle(target, { root, places, stampOf, isWritable }) {
  const place = places.find(isWritable);
  if (!place) throw new Error(`cannot write to ${places.join(' or ')}. Set XDG_CACHE_HOME.`);
  removeOutdated(place);

  /** @type {Map<string, number>} */
  const inputs = new Map();
  /** @type {(path: string) => void} */
  const note = (path) => {
    const name = relative(root, path);
    if (!inputs.has(name)) inputs.set(name, stampOf(name));
  };
  for (const path of BUILD_FILES) note(join(root, path));
  const plugins = [noteInputs(root, note)];

  const folder = fs.mkdtempSync(join(place, `${Date.now()}-`));
  try {
    await buildTarget(target, { plugins, absWorkingDir: root, outdir: folder, bundle: true, logLevel: 'silent' });
    fs.chmodSync(folder, 0o755);
    // The list comes last, so that another start never takes half a bundle.
    fs.writeFileSync(`${folder}.json`, JSON.stringify([...inputs]));
  } catch (error) {
    fs.rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  return folder;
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
