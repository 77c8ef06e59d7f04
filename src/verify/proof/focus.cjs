// @ts-nocheck
// Loaded first by every Node process of a proof's run. It leaves out the linters, and the tests that are not wanted.
const { readFileSync, realpathSync, statSync } = require('node:fs');
const { join } = require('node:path');

const LINTER = /\/node_modules\/(eslint|xo|standard|semistandard|prettier|oxlint|jshint|tsd|@biomejs\/biome)\//;
const STARTS_SCRIPTS = /\/(npm|pnpm|yarn|corepack|npm-run-all2?|concurrently|cross-env|turbo|lerna|nx|c8|nyc)[/.@-]/;

const { argv, env, execArgv } = process;

function focus() {
  const { only, names, others, bail } = JSON.parse(readFileSync(env.BELAY_FOCUS_FILE, 'utf8'));
  const isFile = argv[1] && statSync(argv[1], { throwIfNoEntry: false })?.isFile();
  const program = isFile ? realpathSync(argv[1]) : '';
  const wanted = only.map((file) => join(env.BELAY_ROOT, file));

  if (STARTS_SCRIPTS.test(program) || execArgv.includes('--test')) return;
  const titles = names.map((name) => name.replace(/[^\w ]/g, '.')).join('|');
  const mocha = /^(.*\/node_modules\/mocha)\/(bin|lib\/cli)\//.exec(program);
  if (mocha) return focusMocha(require(mocha[1]), { titles, others, bail });
  // What a test itself starts is left as it is, even if it is a linter.
  delete env.BELAY_FOCUS_FILE;
  if (LINTER.test(program) || (/\/typescript\/bin\/tsc$/.test(program) && argv.includes('--noEmit'))) process.exit(0);
  if (others.some((file) => join(env.BELAY_ROOT, file) === program)) process.reallyExit(0);

  const isFiltered = argv.some((word) => /^(-t|--testNamePattern)\b/.test(word));
  const named = titles && !isFiltered ? [`--testNamePattern=${titles}`] : [];
  const stop = bail && !argv.some((word) => word.startsWith('--bail')) ? ['--bail=1'] : [];
  const lenient = only.length > 0 && !argv.includes('--passWithNoTests') ? ['--passWithNoTests'] : [];
  if (/\/(vitest\/vitest\.mjs|jest(-cli)?\/bin\/jest\.js)$/.test(program)) {
    if (argv.includes('--coverage')) argv.splice(argv.indexOf('--coverage'), 1);
    // One of Jest's options may take all the words after it, and Vitest's first word is its command.
    argv.splice(program.includes('jest') || argv[2] !== 'run' ? 2 : 3, 0, ...wanted, ...named, ...stop, ...lenient);
  }
}

function focusMocha(loaded, { titles, others, bail }) {
  // From release 12 on, it is an ES module.
  const { prototype } = loaded.default ?? loaded;
  const unwanted = new Set(others.map((file) => join(env.BELAY_ROOT, file)));
  for (const method of ['loadFiles', 'loadFilesAsync']) {
    const original = prototype[method];
    prototype[method] = function (...args) {
      // Mocha may start itself again in another process, which needs the variable until now.
      delete env.BELAY_FOCUS_FILE;
      this.files = this.files.filter((file) => !unwanted.has(file));
      if (titles && !this.options.grep) this.grep(new RegExp(titles));
      if (bail) this.bail(true);
      return original.apply(this, args);
    };
  }
}

if (env.BELAY_FOCUS_FILE) focus();
