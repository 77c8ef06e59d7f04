import picomatch from 'picomatch';
import { BUILD_ONLY, isTested } from '../../earlier.ts';
import { isWithin, rootsOf } from '../../roots.ts';
import { type Source, textOf } from '../../source.ts';
import type { Check, Plan, Toolchain } from '../toolchain.ts';
import { inlineTests } from './inline-tests.ts';
import { LANGUAGES, type Language } from './languages.ts';

export const others: Toolchain = {
  name: 'others',
  protects: LANGUAGES.flatMap(({ protects }) => protects).map((glob) => `**/${glob}`),
  inlineTests,
  async detect(source, earlier) {
    const checks: Check[] = [];
    const plans: Plan[] = [];
    for (const language of LANGUAGES) {
      for (const folder of rootsOf(source, language.markers)) {
        if (language.yields && isTested(folder, [...earlier, ...checks])) continue;
        const hasTests = await canTest(language, source, folder);
        if (!hasTests && !(language.build && filesMatching(source, folder, language.build.sources)[0])) continue;
        const check = checkOf(language, folder, hasTests, earlier.length === 0);
        const fetched = await language.fetcher?.(source, folder, earlier.length === 0);
        checks.push(check);
        plans.push({ checks: [check], versions: language.version, ...fetched });
      }
    }
    return plans;
  },
};

/** A check whose dependencies are missing counts as one that cannot start. */
function checkOf(language: Language, folder: string, hasTests: boolean, isMainLanguage: boolean): Check {
  const { name, command, build, installed, otherwise } = language;
  const check = { name: `${name} tests`, package: folder, command, definition: [command], guessed: true };
  if (!hasTests) return { ...check, ...BUILD_ONLY, command: build?.command ?? command };
  if (!installed) return check;
  const notStarted =
    "echo 'The dependencies are not installed. `verify.install` in the config can fetch them.'; exit 126";
  return {
    ...check,
    shell: `if ${installed}; then ${command}; else ${(isMainLanguage && otherwise) || notStarted}; fi`,
  };
}

async function canTest({ holds, tests }: Language, source: Source, folder: string): Promise<boolean> {
  if (filesMatching(source, folder, tests).length === 0) return false;
  if (!holds) return true;
  const contents = await source.read(filesMatching(source, folder, holds.file));
  return [...contents.values()].some((content) => holds.text.test(textOf(content)));
}

function filesMatching({ files }: Source, folder: string, glob: string): string[] {
  const matches = picomatch(glob, { nocase: true });
  const start = folder === '.' ? 0 : folder.length + 1;
  return [...files.keys()].filter((path) => isWithin(path, folder) && matches(path.slice(start)));
}
