// The failing tests that a task is about, going by its words. Pure.
import { posix } from 'node:path';
import { findingsOf } from './explain.ts';
import type { Receipt, TestResult } from './receipt.ts';

export interface Wording {
  plan?: string | undefined;
  /** The task, and then each message. A later one overrides an earlier one, and any overrides the plan. */
  requests: readonly string[];
}

type Named = Pick<TestResult, 'file' | 'name'>;

/** What a text says of a test or a file: that it must pass, that it need not, or nothing. */
type Stance = boolean | undefined;

const SENTENCE_END = /(?<=[.!?;])\s+|\n|,? but /;
/** Stands for the name in the sentence around it, so that the name's own words say nothing. */
const IT = '\u{fffc}';
const SET_ASIDE = new RegExp(
  String.raw`\b(unrelated|out of scope|not (part of|about|related)|(may|can|will) (still fail|keep failing))\b|` +
    String.raw`\b(ignore|except|apart from|never mind|(not|n't) (fix|worry about))( +\S+){0,4}? +\S*${IT}`,
  'i',
);
/** A plan also names the files to which it would add tests. */
const ABOUT_FAILURE = /\b(fail\w*|pass\w*|red|green|broken|about|fix\w*|required?)\b/i;

/** The receipt, made red if a test that the words are about fails as it did on the base. */
export function withRequiredTests(receipt: Receipt, wording: Wording): Receipt {
  const failedOnBase = receipt.tests.filter(({ base }) => base === 'failed');
  const required = new Set(requiredAmong(failedOnBase, wording).filter(({ flaw }) => flaw === 'still-fails'));
  if (required.size === 0) return receipt;
  const tests = receipt.tests.map((test): TestResult => (required.has(test) ? { ...test, flaw: 'fails' } : test));
  if (receipt.verdict === 'red') return { ...receipt, tests };
  const [finding] = findingsOf({ checks: [], tests }, ['fails']);
  const reason = `${finding} The task is about that, so it is required.`;
  return { ...receipt, verdict: 'red', reason, tests, proof: { level: 'unknown', reason, units: [], gaps: [] } };
}

export function requiredAmong<Test extends Named>(failing: readonly Test[], { plan = '', requests }: Wording): Test[] {
  const required = new Set<Test>();
  const byFile = new Map<string, Test[]>();
  for (const test of failing)
    byFile
      .set(test.file, byFile.get(test.file) ?? [])
      .get(test.file)
      ?.push(test);

  for (const [at, text] of [plan, ...requests].entries()) {
    for (const [file, tests] of byFile) {
      const own = tests.map((test) => stanceOn(text, patternsForTest(test, text)));
      // A text that singles tests out names their file only to say where they are.
      const ofFile = own.includes(true) ? undefined : stanceOn(text, patternsForFile(file, text), at === 0);
      for (const [n, test] of tests.entries()) {
        const stance = own[n] ?? ofFile;
        if (stance === true) required.add(test);
        if (stance === false) required.delete(test);
      }
    }
  }
  return failing.filter((test) => required.has(test));
}

function stanceOn(text: string, patterns: readonly string[], mustBeAboutFailure = false): Stance {
  if (patterns.length === 0) return undefined;
  const marked = text.replace(new RegExp(patterns.join('|'), 'giu'), IT);
  const sentences = marked.split(SENTENCE_END).filter((sentence) => sentence.includes(IT));
  if (sentences.some((sentence) => SET_ASIDE.test(sentence))) return false;
  return sentences.some((sentence) => !mustBeAboutFailure || ABOUT_FAILURE.test(sentence)) || undefined;
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
const whole = (text: string): string => String.raw`(?<![\p{L}\p{N}_])${escaped(text)}(?![\p{L}\p{N}_])`;
const occursIn = (text: string, part: string): boolean =>
  part !== '' && text.toLowerCase().includes(part.toLowerCase());

/** Such as `test_total`, `TestCart` and `CartTest`. */
const isTestIdentifier = (name: string): boolean => /^[tT]est[_A-Z\d]\w*$|^\w+(_tests?|Tests?|Spec)$/.test(name);

/** A short name, such as "adds", is also an ordinary word. It counts only in quotes, or beside the word "test". */
function patternsForTest({ name }: Named, text: string): string[] {
  const parts = name.split(' > ');
  const own = parts.at(-1) ?? '';
  // A name with a parameter, as in `test_total[2-3]`, also answers to the name without it.
  const names = [own, own.replace(/(?<=\w)(\[.*\]|\(.*\))$/, ''), ...parts.filter(isTestIdentifier)];
  return [...new Set(names)]
    .filter((each) => occursIn(text, each))
    .flatMap((each) => {
      const isDistinct = isTestIdentifier(each) || each.split(/[ _]/).length > 2;
      if (isDistinct) return String.raw`${whole(each)}(?!\.\w)`;
      const exact = whole(each);
      return [`["'\`“‘]${exact}["'\`”’]`, `(?:test|>|::) *${exact}`, String.raw`${exact} test\b`];
    });
}

/** A file answers to any end of its path. One that is source too, as in Rust, answers only as a place of tests. */
function patternsForFile(file: string, text: string): string[] {
  const { name: stem } = posix.parse(file);
  if (!occursIn(text, stem)) return [];
  const parts = file.split('/').map(escaped);
  const ends = parts.map((_, from) => parts.slice(from).join(String.raw`[\/\\]`));
  // Only the whole path may have more folders before it, as an absolute one has.
  const path = String.raw`(?:(?<![\w.-])${ends[0]}|(?<![\w.\/\\-])(?:${ends.join('|')}))(?![\w-]|\.\w)`;
  if (!/test|spec/i.test(file)) return [String.raw`tests? (?:in|of) \W?${path}`];
  const isDistinct = isTestIdentifier(stem) || /\.(test|spec)$/.test(stem);
  return isDistinct ? [path, String.raw`${whole(stem)}(?!\.\w)`] : [path];
}
