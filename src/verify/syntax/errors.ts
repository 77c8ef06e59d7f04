// No check may ever load a new file, so its syntax is checked here. The parser's doubt alone is not enough, since a
// grammar lags behind its language: the language's own tool decides.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withCheckout } from '../checkout.ts';
import { fetchDependencies, installDependencies } from '../dependencies.ts';
import type { ChangedFile } from '../proof/changed.ts';
import type { CheckResult } from '../receipt.ts';
import { quote, SetupError, shell, withFolder } from '../site.ts';
import type { Survey } from '../survey.ts';
import type { Verifier } from '../verifier.ts';
import { esbuildFlaws } from './edits.ts';
import type { Language } from './languages.ts';
import type { ParsedFile } from './node.ts';

/** Each takes a while to start, and one error is enough for a verdict. */
const MAX_ASKED = 20;
/** These hold placeholders, and are source only once they are filled in. */
const TEMPLATE = /(^|\/)(templates?|_templates|blueprints)\/|\{\{/i;

const COMPILE_PYTHON = `python3 -I -W ignore -c 'import sys; compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec")' "$1"`;

/** Shell text that fails if the file `$1` is not valid. A C compiler complains of much else in a file that it sees alone. */
const JUDGES: Record<Language, string> = {
  javascript: `node -e 'require("@babel/core").parseSync(fs.readFileSync(process.argv[1], "utf8"), { filename: process.argv[1] })' "$1" 2>/dev/null`,
  python: `PATH=\${VIRTUAL_ENV:-$PWD/.venv}/bin:$PATH ${COMPILE_PYTHON}`,
  go: '"$(go env GOROOT)/bin/gofmt" -e "$1" >/dev/null',
  rust: `parse() { RUSTC_BOOTSTRAP=1 rustc --edition "$2" -Z unpretty=normal "$1" >/dev/null; }
    parse "$1" 2021 || parse "$1" 2024 2>/dev/null || parse "$1" 2015 2>/dev/null`,
  java: 'javac -proc:none -XDshould-stop.ifError=PARSE -XDshould-stop.ifNoError=PARSE "$1"',
  cpp: `case $1 in *.h*) exit 0 ;; esac
    said=$(cc -fsyntax-only -I. -Iinclude -Isrc "$1" 2>&1) && exit 0
    case $said in *'fatal error'* | *declared* | *'name a type'* | *'unknown type'*) exit 0 ;; *'error: expected'*) echo "$said"; exit 1 ;; esac`,
};

/** A failed check for each changed file that does not parse, though the base's did or it is new. */
export async function syntaxErrors(
  verifier: Verifier,
  candidate: Survey,
  files: readonly ChangedFile[],
): Promise<CheckResult[]> {
  const checked = files.filter(({ path }) => !TEMPLATE.test(path));
  const doubted = [...(await doubtedPython(verifier, checked))];
  for (const { before, after } of checked) {
    if (after.language === 'python' || !(await isDoubted(after)) || (before && (await isDoubted(before)))) continue;
    doubted.push(after);
  }
  if (doubted.length === 0) return [];

  try {
    const { parts, entries } = await fetchDependencies(verifier, candidate);
    return await withCheckout(verifier, candidate.source.tree, entries, async (site) => {
      const needs = await installDependencies(site, parts);
      const errors: CheckResult[] = [];
      for (const { path, language, errorLine } of doubted.slice(0, MAX_ASKED)) {
        const { ok, output } = await shell(site, `set -- ${quote(`./${path}`)}\n${JUDGES[language]}`, needs);
        if (ok) continue;
        const where = `${path} has a syntax error${errorLine ? ` near line ${errorLine}` : ''}.`;
        const identity = { package: '.', name: `syntax of ${path}`, command: `parse ${path}` };
        errors.push({ ...identity, candidate: 'failed', flaw: 'fails', output: `${where}\n${output}`.trim() });
      }
      return errors;
    });
  } catch (error) {
    if (error instanceof SetupError) return []; // The candidate's own trial reports it.
    throw error;
  }
}

async function isDoubted({ path, language, text, errorLine }: ParsedFile): Promise<boolean> {
  if (errorLine === undefined) return false;
  return language !== 'javascript' || (await esbuildFlaws(path, text)).length > 0;
}

const LIST_INVALID = `
import os
for name in os.listdir():
    try: compile(open(name, "rb").read(), name, "exec")
    except (SyntaxError, ValueError): print("invalid", name)`;

/** Python's grammar here lets wrong indentation through, so the machine's own Python is asked about every file. */
async function doubtedPython(verifier: Verifier, files: readonly ChangedFile[]): Promise<ParsedFile[]> {
  const python = files.filter(({ after }) => after.language === 'python');
  if (python.length === 0) return [];
  const invalid = await withFolder(verifier, 'syntax', async (folder) => {
    for (const [at, { before, after }] of python.entries()) {
      writeFileSync(join(folder, `after-${at}`), after.text);
      if (before) writeFileSync(join(folder, `before-${at}`), before.text);
    }
    const { output } = await shell({ verifier, folder }, `python3 -I -W ignore -c ${quote(LIST_INVALID)}`);
    return new Set(output.split('\n'));
  });
  const isInvalid = (side: string, at: number, file: ParsedFile | undefined): boolean =>
    file?.errorLine !== undefined || invalid.has(`invalid ${side}-${at}`);
  // The project's Python may be newer than the machine's, so a base that only the latter refuses is no excuse.
  return python.flatMap(({ before, after }, at) => {
    const wasInvalid =
      invalid.has(`invalid before-${at}`) && (before?.errorLine !== undefined || after.errorLine === undefined);
    return isInvalid('after', at, after) && !wasInvalid ? after : [];
  });
}
