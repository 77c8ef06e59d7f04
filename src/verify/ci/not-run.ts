// The tests that a project's CI runs and Belay's checks do not. A receipt names them, so that green claims no more than it saw.
import type { Survey } from '../survey.ts';
import { asShell, ciJobs } from './ci.ts';

const SCRIPT = /^(?:npm|pnpm|yarn|bun|composer)(?: run(?:-script)?)? (\w\S*)/;
const TARGET = /^(?:make|just|rake|bundle exec rake)(?: -\S+| \w+=\S*)* (\w[\w:./-]*)/;
const SCRIPT_FILE = /^(?:(?:ba)?sh |\.\/)(\S+)/;
const BROWSER_TESTS = /\b(playwright test|cypress run)\b/;
const NAMED_FOR_TESTS = /(^|[\W_])(tests?|specs?|e2e|integration|acceptance|smoke)($|[\W_])/i;
/** These run the usual tests once more in another way, or only prepare for them. */
const NO_OTHER_TESTS = /cov|(^|\W)(ci|watch|update|build|install|setup|deps|prepare)($|\W)/i;
/** The toolchains' own commands are taken to do what such a target does. */
const USUAL_TARGET = /^(tests?|spec)$/;

export async function testsOnlyInCi({ source, parts, checks }: Survey): Promise<string[]> {
  const ours = checks.flatMap(({ command, definition }) => [command, ...definition]);
  const usesMake = checks.some(({ command, kind }) => !kind && command.startsWith('make '));

  function runsOtherTests(command: string): boolean {
    const [script, target, file] = [SCRIPT, TARGET, SCRIPT_FILE].map((pattern) => pattern.exec(command)?.[1]);
    const name = script ?? target ?? file;
    if (!name) return BROWSER_TESTS.test(command) && !ours.some((text) => BROWSER_TESTS.test(text));
    const isTesting = NAMED_FOR_TESTS.test(name) || (usesMake && target === 'all');
    if (!isTesting || NO_OTHER_TESTS.test(name) || USUAL_TARGET.test(name)) return false;
    if (ours.some((text) => text.split(/[\s'";&|]+/).some((word) => word.replace(/^\.\//, '') === name))) return false;
    const texts = parts.flatMap((part) => part.expand?.(command) ?? []);
    return texts.length === 0 || !texts.every((text) => ours.includes(text));
  }

  const commands = (await ciJobs(source)).flatMap((job) => job.commands);
  const found = commands.filter(({ words }) => runsOtherTests(words.join(' ')));
  return [...new Set(found.map(({ words, folder }) => (folder === '.' ? '' : `cd ${folder} && `) + asShell(words)))];
}
