// Makes the ready package: the bundles, and of other packages only the files that they load.
// `node bin/pack.js FOLDER` writes it there. With no folder, it is the last step of `npm pack`.
const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const { basename, dirname, join, resolve } = require('node:path');
const { READY } = require('./launch.js');

const root = dirname(__dirname);
const SOURCE_ONLY = ['bin', 'src', 'web'];
const LAUNCHER = ['bin/belay.js', 'bin/launch.js', 'bin/library.mjs', 'bin/package.json'];
const LICENCE_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;
const LICENCE_SECTION = /^#+ licen[cs]e.*/ims;

/** @type {(path: string) => string} */
const read = (path) => fs.readFileSync(join(root, path), 'utf8');
/** @type {(folder: string) => {name: string, version: string, license?: string, author?: string | {name: string}}} */
const manifestIn = (folder) => JSON.parse(read(`${folder}/package.json`));
const manifest = JSON.parse(read('package.json'));

/**
 * @param {string[]} packages
 * @returns {void}
 */
function requireLockedVersions(packages) {
  /** @type {(folder: string, entry: {version: string}) => string} */
  const idOf = (folder, { version }) => `${folder.split('node_modules/').at(-1)}@${version}`;
  const entries = Object.entries(JSON.parse(read('package-lock.json')).packages);
  const locked = new Set(entries.map(([folder, entry]) => idOf(folder, entry)));
  const stray = packages.find((folder) => !locked.has(idOf(folder, manifestIn(folder))));
  if (stray) throw new Error(`${stray} is not the version that package-lock.json names. Run \`npm ci\` in ${root}.`);
}

/**
 * A file and all that it imports by a relative path, types included.
 * @param {string} entry
 * @returns {Set<string>}
 */
function withImports(entry) {
  const files = new Set([join(entry)]);
  for (const file of files) {
    for (const [, path = ''] of read(file).matchAll(/(?:from |import\()'(\.[^'?]+)/g))
      files.add(join(file, '..', path));
  }
  return files;
}

/**
 * The manifests above a package's file, from which Node learns how to load it.
 * @param {string} file
 * @returns {string[]}
 */
function manifestsAbove(file) {
  const folder = dirname(file);
  if (basename(folder) === 'node_modules') return [];
  return [`${folder}/package.json`].filter((path) => fs.existsSync(join(root, path))).concat(manifestsAbove(folder));
}

/**
 * A package's licence files, or else the section of its README that stands for them.
 * @param {string} folder
 * @returns {string}
 */
function noticeOf(folder) {
  const { name, version, license = 'not stated', author } = manifestIn(folder);
  const by = author ? `, by ${typeof author === 'string' ? author : author.name}` : '';
  /** @type {(pattern: RegExp) => string[]} */
  const textsOf = (pattern) =>
    fs.readdirSync(join(root, folder)).flatMap((file) => (pattern.test(file) ? read(`${folder}/${file}`).trim() : []));
  const files = textsOf(LICENCE_FILE);
  const texts = files.length > 0 ? files : textsOf(/^readme/i).flatMap((text) => LICENCE_SECTION.exec(text)?.[0] ?? []);
  return [`${name} ${version}${by}\nLicence: ${license}`, ...texts].join('\n\n');
}

/**
 * @param {string} destination
 * @returns {Promise<void>}
 */
async function writeReadyPackage(destination) {
  const { NATIVE, survey } = require('./packages.js');
  const { bundles, unbundled, packages } = await survey();
  requireLockedVersions(packages);
  /** @type {(path: string, content: string | Uint8Array) => void} */
  const write = (path, content) => {
    fs.mkdirSync(dirname(join(destination, path)), { recursive: true });
    fs.writeFileSync(join(destination, path), content);
  };
  /** @type {(path: string, into?: string) => void} */
  const copy = (path, into = '') => fs.cpSync(join(root, path), join(destination, into, path), { recursive: true });

  /** @type {string[]} */
  const listed = manifest.files;
  const documents = ['README.md', 'LICENSE', ...listed.filter((path) => !SOURCE_ONLY.includes(path))];
  for (const path of [...documents, ...LAUNCHER, ...withImports(manifest.exports['.'].types)]) copy(path);
  for (const path of new Set([...unbundled, ...unbundled.flatMap(manifestsAbove)])) copy(path, 'dist');
  for (const { target, files } of bundles) {
    const hash = createHash('sha256');
    for (const { contents } of files) hash.update(contents);
    const folder = `dist/${target}/${READY}${hash.digest('hex').slice(0, 16)}`;
    for (const { path, contents } of files) write(`${folder}/${basename(path)}`, contents);
  }
  write('dist/LICENSES.txt', `${packages.map(noticeOf).join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);

  const dependencies = Object.entries(manifest.dependencies).filter(
    ([name]) => NATIVE.includes(name) || !packages.includes(`node_modules/${name}`),
  );
  const ready = {
    ...manifest,
    // `belay new` packs an installed Belay again, beside whose bundle V8's compiled code lies by then.
    files: [...listed, 'dist', '!dist/cli/*/*.cache'],
    scripts: undefined,
    dependencies: Object.fromEntries(dependencies),
    optionalDependencies: undefined,
    devDependencies: undefined,
  };
  write('package.json', `${JSON.stringify(ready, null, 2)}\n`);
}

/**
 * A script that ran before npm packs would break installing from a git URL. So npm packs the source, and this replaces
 * that tarball.
 * @returns {Promise<void>}
 */
async function replaceTarball() {
  const { npm_command, npm_config_dry_run, npm_config_pack_destination = '.', INIT_CWD = '.' } = process.env;
  if (npm_command !== 'pack' || npm_config_dry_run === 'true') return;
  if (!['package-lock.json', 'node_modules/esbuild'].every((path) => fs.existsSync(join(root, path)))) {
    console.error('This tarball holds only the source. For one with ready bundles, run `npm ci` in a clone first.');
    return;
  }
  const destination = resolve(INIT_CWD, npm_config_pack_destination);
  const tarball = join(destination, `${manifest.name}-${manifest.version}.tgz`);
  fs.rmSync(tarball, { force: true });
  const draft = fs.mkdtempSync(join(tmpdir(), 'belay-pack-'));
  try {
    await writeReadyPackage(draft);
    execFileSync('npm', ['pack', '--loglevel=error', '--pack-destination', destination], { cwd: draft });
  } finally {
    fs.rmSync(draft, { recursive: true });
  }
  console.error(`${tarball} holds the ready bundles, in place of the source that npm lists.`);
}

const [, , folder] = process.argv;
(folder ? writeReadyPackage(folder) : replaceTarball()).catch((error) => {
  console.error(`Belay could not be packed: ${error.message}`);
  process.exitCode = 1;
});
