// Belay ships as TypeScript and bundles itself at its first start, since npm cannot install a package from a git URL
// globally if it has a build script. This folder is CommonJS, which starts faster.
const fs = require('node:fs');
const { createRequire } = require('node:module');
const { homedir } = require('node:os');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const root = dirname(__dirname);
const manifest = join(root, 'package.json');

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
 * The folder of a bundle of the source and the installed packages as they are now. Each target is bundled only when it
 * is first used. The user's cache stands in for a read-only install folder.
 * @param {'cli' | 'library' | 'web'} target
 * @returns {Promise<string>}
 */
async function bundled(target = 'cli') {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'belay', 'bundles');
  const places = [join(root, 'dist', target), join(cache, target)];
  for (const place of places) {
    // A bundle's name begins with the time at which it was made, so the newest is tried first.
    const names = fs.existsSync(place) ? fs.readdirSync(place).sort() : [];
    const current = names.findLast((name) => !name.endsWith('.json') && isCurrent(`${place}/${name}`));
    if (current) return `${place}/${current}`;
  }
  return require('./bundle.js').bundle(target, { root, places, stampOf });
}

/**
 * Runs a bundle with the code that V8 compiled for the same command before. A short run, such as one that ends at a
 * mistyped flag, compiles little. So the file ends with the processor time of the run that wrote it, and a run that
 * takes twice as long writes it again.
 * @param {string} folder
 * @returns {void}
 */
function run(folder) {
  const filename = join(folder, 'main.js');
  const command = /^[a-z]{1,20}$/.exec(process.argv[2] ?? '')?.[0] ?? 'any';
  const compiled = join(folder, `${command}-${process.version}-${process.arch}.cache`);
  const kept = fs.existsSync(compiled) ? fs.readFileSync(compiled) : Buffer.alloc(TIME_BYTES);
  const cachedData = kept.length > TIME_BYTES ? kept.subarray(0, -TIME_BYTES) : undefined;
  const script = new Script(fs.readFileSync(filename, 'utf8'), { filename, cachedData });
  process.on('exit', () => {
    const { user } = process.cpuUsage();
    if (cachedData && user < 2 * kept.readDoubleLE(cachedData.length)) return;
    try {
      // V8 drops code that has not run for a while, so a long run may have less to offer.
      const code = script.createCachedData();
      const time = Buffer.alloc(TIME_BYTES);
      time.writeDoubleLE(user);
      const data = Buffer.concat([cachedData && cachedData.length > code.length ? cachedData : code, time]);
      fs.writeFileSync(`${compiled}.${process.pid}`, data, { flush: true });
      fs.renameSync(`${compiled}.${process.pid}`, compiled);
    } catch {
      // The folder is someone else's, or the disk is full. Either only makes the next start slower.
    }
  });
  script.runInThisContext()(createRequire(manifest), manifest);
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
  return new Script(fs.readFileSync(filename, 'utf8'), { filename }).runInThisContext()(
    createRequire(manifest),
    manifest,
  );
}

module.exports = { bundled, launch, library };
