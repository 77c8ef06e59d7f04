// Finds Belay's bundle and runs it. A tarball holds ready bundles. Any other copy bundles itself at its first start, since
// npm cannot install a package from a git URL globally if it has a build script. This folder is CommonJS, which starts faster.
const fs = require('node:fs');
const { createRequire } = require('node:module');
const { basename, dirname, join } = require('node:path');
const { Script } = require('node:vm');

const root = dirname(__dirname);
/** A bundle looks for packages as if it lay here, so it finds a tarball's dist/node_modules first. */
const anchor = `${root}/dist/main.js`;

/** How the name of a tarball's bundle begins. It ends with a hash of the content. */
const READY = 'ready-';

const MAY_BE_MISSING = { throwIfNoEntry: false };
const TIME_BYTES = 8;

/**
 * When a path was last written or replaced, or 0 if it does not exist. No installer or checkout can set this time back.
 * @param {string} path
 * @returns {number}
 */
const stampOf = (path) => fs.lstatSync(`${root}/${path}`, MAY_BE_MISSING)?.ctimeMs ?? 0;

/**
 * Beside each bundle lies a list of what it was made from, as paths from the root with their stamps.
 * @param {string} folder
 * @returns {boolean}
 */
function isCurrent(folder) {
  try {
    /** @type {[path: string, stamp: number][]} */
    const inputs = JSON.parse(fs.readFileSync(`${folder}.json`, 'utf8'));
    return inputs.every((input) => stampOf(input[0]) === input[1]);
  } catch {
    return false; // It is not finished, or it is being removed.
  }
}

/**
 * Makes the folder if it is missing.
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

/** @type {(...names: string[]) => string} */
const inCache = (...names) =>
  join(process.env.XDG_CACHE_HOME || join(require('node:os').homedir(), '.cache'), 'belay', ...names);

/**
 * A bundle's name begins with the time at which it was made, so the newest is tried first.
 * @param {string} place
 * @returns {string | undefined}
 */
function currentIn(place) {
  const names = fs.existsSync(place) ? fs.readdirSync(place).sort() : [];
  const current = names.findLast(
    (name) => name.startsWith(READY) || (!name.endsWith('.json') && isCurrent(`${place}/${name}`)),
  );
  return current && `${place}/${current}`;
}

/**
 * The folder of a bundle of the source and the installed packages as they are now. Each target is bundled only when it
 * is first used. The user's cache stands in for a read-only install folder.
 * @param {'cli' | 'library' | 'web'} target
 * @returns {Promise<string>}
 */
async function bundled(target = 'cli') {
  const own = `${root}/dist/${target}`;
  const current = currentIn(own) ?? currentIn(inCache('bundles', target));
  if (current) return current;
  return require('./bundle.js').bundle(target, {
    root,
    places: [own, inCache('bundles', target)],
    stampOf,
    isWritable,
  });
}

/**
 * Compiles a part of a bundle, with the code that V8 compiled for the same command before. A short run, such as one that
 * ends at a mistyped flag, compiles little. So the file of code ends with the processor time of the run that wrote it,
 * and a run that takes twice as long writes it again.
 * @param {string} filename
 * @param {string} source
 * @param {string} compiled The file of code.
 * @returns {Script}
 */
function compile(filename, source, compiled) {
  const { code: cachedData, time } = readCompiled(compiled);
  const script = new Script(source, { filename, cachedData });
  const isAccepted = cachedData !== undefined && !script.cachedDataRejected;
  process.on('exit', () => {
    const { user } = process.cpuUsage();
    if (isAccepted && user < 2 * time) return;
    try {
      // V8 drops code that has not run for a while, so a long run may have less to offer.
      const [code, before] = [script.createCachedData(), isAccepted && readCompiled(compiled).code];
      const ending = Buffer.alloc(TIME_BYTES);
      // A run without compiled code spends about half of its time on compiling.
      ending.writeDoubleLE(isAccepted ? user : user / 2);
      const data = Buffer.concat([before && before.length > code.length ? before : code, ending]);
      fs.writeFileSync(`${compiled}.${process.pid}`, data, { flush: true });
      fs.renameSync(`${compiled}.${process.pid}`, compiled);
    } catch {
      // The cache cannot be written, or the disk is full. Either only makes the next start slower.
    }
  });
  return script;
}

/**
 * @param {string} file
 * @returns {{code?: Buffer, time: number}}
 */
function readCompiled(file) {
  const data = fs.existsSync(file) ? fs.readFileSync(file) : Buffer.alloc(0);
  const end = data.length - TIME_BYTES;
  return end > 0 ? { code: data.subarray(0, end), time: data.readDoubleLE(end) } : { time: 0 };
}

/**
 * Runs the command line's bundle, whose parts require each other's modules as `#PART/PATH`. See parts.js.
 * @param {string} folder
 * @returns {void}
 */
function run(folder) {
  const command = /^[a-z]{1,20}$/.exec(process.argv[2] ?? '')?.[0] ?? 'any';
  const keptIn = isWritable(folder) ? folder : inCache('compiled', basename(folder));
  if (keptIn !== folder) isWritable(keptIn); // This makes it.
  const requireInstalled = createRequire(anchor);
  const { resolve } = requireInstalled;
  /** @type {Record<string, (path: string) => unknown>} */
  const parts = {};
  const modules = new Map();

  /** @type {(name: string) => unknown} */
  function requireAny(name) {
    const [, part = '', path = ''] = /^#(\w+)\/(.+)/.exec(name) ?? [];
    if (!modules.has(name)) modules.set(name, parts[part]?.(path) ?? requireInstalled(name));
    return modules.get(name);
  }

  for (const name of fs.readdirSync(folder).filter((each) => each.endsWith('.js'))) {
    const [part, filename] = [basename(name, '.js'), `${folder}/${name}`];
    const compiled = `${keptIn}/${command}-${part}-${process.version}-${process.arch}.cache`;
    // It is opened now, since an update may remove the folder before the part is needed.
    const file = fs.openSync(filename, 'r');
    /** @type {Record<string, () => unknown> | undefined} */
    let table;
    parts[part] = (path) => {
      table ??= compile(filename, fs.readFileSync(file, 'utf8'), compiled).runInThisContext()(
        Object.assign(requireAny, { resolve }),
        anchor,
      );
      return table?.[path]?.();
    };
  }
  requireAny('#main/src/program/main.ts');
}

/** @returns {Promise<void>} */
function launch() {
  return bundled().then(run, (error) => {
    const advice = error.code === 'MODULE_NOT_FOUND' ? `\nRun \`npm install\` in ${root}.` : '';
    console.error(`Belay could not build itself: ${error.message.split('\nRequire stack')[0]}${advice}`);
    process.exitCode = 1;
  });
}

/** @returns {Promise<typeof import('../src/index.ts')>} */
async function library() {
  const filename = join(await bundled('library'), 'main.js');
  return new Script(fs.readFileSync(filename, 'utf8'), { filename }).runInThisContext()(createRequire(anchor), anchor);
}

module.exports = { bundled, launch, library, READY };
