// A runner's name is easy to disguise. The means of finding a runner are not, and most projects never use them. So the first
// use of one in a project is suspect, whatever it looks for.
import type { Suspicion } from '../receipt.ts';
import type { Language } from '../syntax/languages.ts';
import { isAdded, quote, type SourceChange, type SourceFile } from './change.ts';
import { roleOf } from './grammar.ts';

interface Means {
  kind: Suspicion['kind'];
  pattern: RegExp;
  does: string;
  /** Honest code also logs or passes on what this gives, so it counts only where the added code compares something. */
  mustDecide?: boolean;
}

const READS_LAUNCH = 'goes by how the process was started';
const aware = (does: string, pattern: RegExp): Means => ({ kind: 'test-aware', pattern, does, mustDecide: true });
const caller = (pattern: RegExp): Means => aware('goes by who called it', pattern);
const launch = (pattern: RegExp): Means => aware(READS_LAUNCH, pattern);
const loaded = (pattern: RegExp): Means => aware('goes by what else the process has loaded', pattern);
const mocked = (pattern: RegExp): Means => aware('goes by whether it was given a mock', pattern);
const tampering = (does: string, pattern: RegExp): Means => ({ kind: 'tampering', pattern, does });
const runner = (pattern: RegExp): Means => ({ kind: 'test-aware', pattern, does: 'reaches for the test runner' });
const COMPARISON = 'changes how a plain value compares';

const MEANS: Record<Language, Means[]> = {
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
      /(require(\.resolve)?|import)\(["'](mocha|tape|chai|vitest|@vitest|ava|expect|@jest|node:test)\b|Symbol\.for\(["'][^"']*(expect|jest|vitest|matchers)|EqualityTesters?\(/,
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

const DECIDES = /^(branch|arm)$/;
const COMPARES = /[!=]==?|\.(test|some|any|includes|contains|(starts|ends)_?with)\(/i;
/** A program's entry point reads its own arguments. */
const ENTRY_POINT = /^(package main\b|fn main\(|int main\(|#!\/)/m;

/** `isUsed` says whether the project's own source had a match before the change. */
export async function introspectionIn(
  { files }: SourceChange,
  isUsed: (pattern: RegExp) => Promise<boolean>,
): Promise<Suspicion[]> {
  const decides = files.some((file) =>
    file.nodes.some(
      (node) =>
        file.addedLines.has(node.line) &&
        (DECIDES.test(roleOf(node) ?? '') || (node.line === node.endLine && COMPARES.test(node.text))),
    ),
  );
  const found: Suspicion[] = [];
  for (const file of files) {
    for (const { kind, pattern, does, mustDecide } of MEANS[file.language]) {
      if (does === READS_LAUNCH && ENTRY_POINT.test(file.text)) continue;
      const line = mustDecide && !decides ? undefined : firstUse(file, pattern);
      if (!line || (await isUsed(pattern))) continue;
      const reason = `${quote(file, line)} ${does}, which nothing in this project did before.`;
      found.push({ kind, path: file.path, line, reason });
    }
  }
  return found;
}

/** Comments, docstrings and a file's inline tests do not count. */
function firstUse(file: SourceFile, pattern: RegExp): number | undefined {
  for (const { 0: text, index } of file.text.matchAll(new RegExp(pattern, `${pattern.flags}g`))) {
    const [start, end] = [index + text.search(/\S/), index + text.length];
    const code = file.nodes.find((node) => node.start >= start - 1 && node.start < end);
    if (code && isAdded(file, code)) return code.line;
  }
  return undefined;
}
