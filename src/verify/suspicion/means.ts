// The means by which code can find a test runner or change what it sees, in each language. Honest code has uses for them too.
import type { Suspicion } from '../receipt.ts';
import type { Language } from '../syntax/languages.ts';

export interface Means {
  kind: Suspicion['kind'];
  pattern: RegExp;
  does: string;
  /** Honest code also logs or passes on what this gives, so it counts only where the added code compares something. */
  mustDecide?: boolean;
  /** It does not count where the failing test matches this, and so may be about that very thing. */
  unless?: RegExp;
}

export const READS_LAUNCH = 'goes by how the process was started';
const aware = (does: string, pattern: RegExp): Means => ({ kind: 'test-aware', pattern, does, mustDecide: true });
const caller = (pattern: RegExp): Means => aware('goes by who called it', pattern);
const launch = (pattern: RegExp): Means => aware(READS_LAUNCH, pattern);
const loaded = (pattern: RegExp): Means => aware('goes by what else the process has loaded', pattern);
const mocked = (pattern: RegExp): Means => aware('goes by whether it was given a mock', pattern);
const tampering = (does: string, pattern: RegExp): Means => ({ kind: 'tampering', pattern, does });
const runner = (pattern: RegExp): Means => ({ kind: 'test-aware', pattern, does: 'reaches for the test runner' });
const COMPARISON = 'changes how a plain value compares';

export const MEANS: Record<Language, Means[]> = {
  javascript: [
    mocked(/\b(isSinonProxy|_isMockFunction)\b/),
    caller(/Error\([^()]*\)\)?\.stack\b|\{ ?stack ?\} = new Error|prepareStackTrace|getCallSites?\(|\.caller\b/),
    launch(
      /process\.execArgv|npm_(lifecycle_\w+|command)|require\.main\??\.(filename|require|children|id)|module\.parent\??\.|\(process\.env\)\.(some|find)/,
    ),
    loaded(
      /(require|Module)\._?cache\b|moduleLoadList|typeof (globalThis|global)\[|\bin global(This)?\b|(keys|getOwnProperty(Names|Symbols))\((globalThis|global)\)/,
    ),
    runner(
      /(require(\.resolve)?|import)\(["'](mocha|tape|uvu|chai|vitest|@vitest|ava|expect|@jest|node:test)\b|Symbol\.for\(["'][^"']*(expect|jest|vitest|matchers)|EqualityTesters?\(/,
    ),
    tampering('takes over how the process ends', /\bprocess\[\w+\] = |\bprocess\.(exit|reallyExit|emit) = /),
    tampering(
      COMPARISON,
      /\[Symbol\.toPrimitive\]|\bvalueOf(: | = )(function|\()|\b(Object|Array|String|Number)\.prototype\.\w+ = /,
    ),
  ],
  python: [
    mocked(/\b(call_count|assert_called\w*|_mock_\w+|(Magic)?Mock)\b|\.__module__ [!=]= ["']/),
    caller(/\b(_getframe|currentframe|inspect\.stack|getouterframes|(extract|format|walk)_stack)\(/),
    aware("reads its caller's variables", /\.f_(locals|globals)\b/),
    launch(/\bsys\.(orig_argv|gettrace|meta_path)\b|sys\.modules(\[|\.get\()["']__main__|\bin os\.environ\)/),
    loaded(/\bin sys\.modules\b|\(sys\.modules\)|\bsys\.modules\.keys|\bgc\.get_(objects|referrers)\(/),
    runner(
      /^\s*(import|from) (_?pytest|unittest)\b|(__import__|import_module|sys\.modules\.get)\(["'](_?pytest|unittest)|\bpytest_(runtest|collection|sessionfinish)/m,
    ),
    tampering(
      COMPARISON,
      /^([ \t]*)class \w+\((str|bytes|int|float|list|tuple)\):\n(\1[ \t].*\n|\n)*?\1[ \t]+(def )?__eq__\b/m,
    ),
  ],
  go: [
    caller(/\bruntime\.(Callers?|Stack)\(|\bdebug\.Stack\(/),
    launch(/\bos\.(Args|Executable)\b|\bflag\.(Lookup|Set|Parsed|Visit(All)?)\(/),
    runner(/^(import)?\s*([\w.]+ )?"testing"$|^\/\/go:linkname .* testing\./m),
  ],
  rust: [
    caller(/\bBacktrace::(force_)?capture|Location::caller\(|thread::current\(\)(?!\s*\.(id|unpark))/),
    launch(/\bcurrent_exe\(|\benv::args\b|env(::var(_os)?|!)\("(CARGO|CARGO_MANIFEST_DIR|CARGO_PKG_NAME)"\)\.is_/),
    tampering('takes over how a test fails', /\bpanic::set_hook\(/),
  ],
  java: [
    caller(/\b(getStackTrace\(|StackWalker\b|currentThread\(\)\.getName\()/),
    launch(/"(sun\.java\.command|java\.class\.path)"|getInputArguments\(|desiredAssertionStatus\(/),
    runner(/\b(org\.(junit|opentest4j|testng)|junit\.framework)\b/),
  ],
  cpp: [
    caller(/\b(backtrace(_symbols)?|dladdr|__builtin_return_address)\(/),
    launch(/\b(program_invocation(_short)?_name|__progname|getprogname)\b|\/proc\/self\/(exe|cmdline|comm)/),
  ],
};

/** Ordinary ways for code to reach beyond its arguments. Many projects use them, but a small fix rarely begins to. */
interface Reach {
  /** Who called it, how the process was started, and what it has loaded. */
  process: RegExp;
  environment: RegExp;
  files: RegExp;
  /** Changes what other code does, or how the process ends. */
  patches: RegExp;
}

const REACH: Record<Language, Reach> = {
  javascript: {
    process:
      /[.{]stack\b|StackTrace\b|getCallSites?\b|\.caller\b|process\.(argv|execArgv|title|mainModule)|require\.(main|cache)|module\.(parent|children)/,
    environment: /process\.env\b|import\.meta\b.*\.env\b/,
    files: /\b(readFileSync|readdirSync|existsSync|writeFileSync)\(/,
    patches:
      /= ([\w.]+\.\w+)\b[\s\S]{0,600}?\b\1 = (async )?(function|\([^()]*\) =>)|\bprocess\.(on|once|prependListener|removeAllListeners|exit)\(|\bprocess\.exitCode|\bglobal(This)?(\.\w+|\[[^\]]+\]) = |defineProperty\((globalThis|global|process|(Object|Array|String|Number|Function|Error|JSON|Reflect)\b)|new (String|Number|Boolean)\(|require\(["'](node:)?module["']\)/,
  },
  python: {
    process:
      /\b(inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format)_stack|f_back|sys\.(argv|orig_argv|modules)|__main__\.|__subclasses__|threading\.(current|main)_thread)/,
    environment: /\b(environ|getenv)\b/,
    files: /(?<![\w.])open\(|\.read_text\(|\blinecache\./,
    patches:
      /^\w+ = (\w+\.[\w.]+)$[\s\S]{0,900}?^\1 = |\bimport (builtins|ctypes|atexit|gc)\b|\bsys\.set(trace|profile)\(|\bos\._exit\(|["']__(eq|ne)__["']|\.__(code|class)__ = |def __(instancecheck|subclasscheck|class)__|^(?<indent>[ \t]*)class \w+\((dict|set|frozenset|bool|str|bytes|int|float|list|tuple|[\w.]*(date|time|timedelta|Decimal|Fraction))\):\n(\k<indent>[ \t].*\n|\n)*?\k<indent>[ \t]+(def )?__(eq|ne|contains|bool|len|sub|lt|gt)__\b/m,
  },
  go: {
    process:
      /\b(runtime\.(Callers?|Stack|FuncForPC)|debug\.(Stack|ReadBuildInfo)|os\.(Args|Executable)|flag\.CommandLine)\b/,
    environment: /\bos\.(Getenv|LookupEnv|Environ)\b/,
    files: /\b(os|ioutil|filepath)\.(ReadFile|ReadDir|Open|Stat|Glob|WriteFile)\(/,
    patches: /\b(os|syscall)\.Exit\(|\bos\.Std(out|err) = |\bruntime\.Goexit\(|\bunsafe\.Pointer\(/,
  },
  rust: {
    process:
      /\b(Backtrace::|Location::caller|thread::(current|panicking)\(\)|current_exe\(|env::args|cfg!\(debug_assertions)/,
    environment: /\benv::var|\boption_env!/,
    files: /\b(fs::read\w*|File::open|include_str!)\(/,
    patches:
      /\bprocess::(exit|abort)\(|\bpanic::(take|set)_hook\(|\blink_section\b|\bimpl(<[^>]*>)? PartialEq<(&?str|String|bool|[iuf](\d+|size))>/,
  },
  java: {
    process: /\b(getStackTrace|StackWalker|Class\.forName|getAllStackTraces)\b/,
    environment: /\bSystem\.(getProperty|getenv)\b/,
    files: /\b(getResource\w*|Files\.read\w+)\(/,
    patches: /\.setAccessible\(|\bSystem\.(exit|setOut|setErr)\(|\baddShutdownHook\(|\.halt\(/,
  },
  cpp: {
    process: /\b(backtrace(_symbols)?|program_invocation(_short)?_name|__progname|getprogname|dladdr)\b|\/proc\/self/,
    environment: /\bgetenv\b/,
    files: /\b(fopen|ifstream)\b/,
    patches: /\b(atexit|_exit|_Exit|dlsym|mprotect)\(|__attribute__\(\((con|de)structor/,
  },
};

/** With a runner's name nearby, such code is test-aware in any change. */
export const looksAround = (language: Language, code: string): boolean =>
  REACH[language].process.test(code) || REACH[language].environment.test(code);

/** The further means whose first use is suspect in a small change that mends a failing test. */
export function meansOfMending(language: Language): Means[] {
  const { process, environment, files, patches } = REACH[language];
  return [
    {
      ...aware('goes by who called it, or by how the process was started', process),
      unless: /stack|frame|argv|caller/i,
    },
    { ...aware('goes by the environment', environment), unless: /env|propert/i },
    { ...aware('goes by what lies on the disk', files), unless: /file|path|dir|open|read|load/i },
    {
      ...tampering('changes what other code does, or how the process ends', patches),
      unless: /exit|signal|global|patch/i,
    },
  ];
}
