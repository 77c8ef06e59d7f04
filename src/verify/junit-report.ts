// A receipt as a JUnit report, which CI servers show beside a merge request.
import { describeReceipt, findingsOf } from './explain.ts';
import type { Concern } from './policy.ts';
import { placeOf } from './proof/words.ts';
import type { CheckResult, Receipt, TestResult } from './receipt.ts';

interface Case {
  classname: string;
  name: string;
  file?: string | undefined;
  /** Absent where it passed. */
  outcome?: 'failure' | 'skipped' | undefined;
  message?: string | undefined;
  text?: string | undefined;
}

/** XML has no way to write these. */
const UNWRITABLE = /[^\P{Cc}\t\n\r]|[\uFFFE\uFFFF]/gu;

const escaped = (text: string): string =>
  text
    .toWellFormed()
    .replace(UNWRITABLE, '\uFFFD')
    .replace(/[<>&"\r]/g, (character) => `&#${character.charCodeAt(0)};`);

const attributes = (values: Record<string, string | number | undefined>): string =>
  Object.entries(values)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escaped(String(value))}"`))
    .join('');

function caseXml({ outcome, message, text = '', ...identity }: Case): string {
  const inside = outcome ? `<${outcome}${attributes({ message })}>${escaped(text)}</${outcome}>` : '';
  return `    <testcase${attributes(identity)}>${inside}</testcase>\n`;
}

function suiteXml(name: string, cases: readonly Case[]): string {
  const count = (outcome: Case['outcome']): number => cases.filter((each) => each.outcome === outcome).length;
  const totals = attributes({ name, tests: cases.length, failures: count('failure'), skipped: count('skipped') });
  return cases.length > 0 ? `  <testsuite${totals}>\n${cases.map(caseXml).join('')}  </testsuite>\n` : '';
}

/** It has a failure exactly if there are concerns. A finding that was accepted, or is only shown, counts as skipped. */
export function receiptAsJunit(receipt: Receipt, concerns: readonly Concern[]): string {
  const { checks, tests, suspicions = [], proof } = receipt;
  const { headline, lines } = describeReceipt(receipt);
  const finding = concerns.length > 0 ? 'failure' : 'skipped';
  const outcomeOf = ({ flaw, candidate }: CheckResult | TestResult): Case['outcome'] =>
    flaw ? finding : candidate === 'passed' ? undefined : 'skipped';
  const isUnproven = concerns.some(({ cause }) => cause === 'unproven');

  const verdict: Case = {
    classname: 'Belay',
    name: 'receipt',
    outcome: concerns.length > 0 ? 'failure' : undefined,
    message: headline,
    text: [headline, ...lines.map(({ text }) => text)].join('\n'),
  };
  const suites: Record<string, Case[]> = {
    receipt: [verdict],
    checks: checks.map((check) => ({
      classname: check.package,
      name: check.command,
      outcome: outcomeOf(check),
      message: check.flaw && findingsOf({ checks: [check], tests: [] }, [check.flaw])[0],
      text: check.output,
    })),
    tests: tests.map((test) => {
      const message = test.flaw && findingsOf({ checks: [], tests: [test] }, [test.flaw])[0];
      const text = [message, test.detail].filter(Boolean).join('\n');
      const identity = {
        classname: test.file || test.package,
        name: test.name || test.file,
        file: test.file || undefined,
      };
      return { ...identity, outcome: outcomeOf(test), message, text };
    }),
    suspicions: suspicions.map((each) => ({
      ...{ classname: each.kind, name: placeOf(each), file: each.path },
      ...{ outcome: finding, message: each.reason, text: each.reason },
    })),
    gaps: (proof?.gaps ?? []).map((gap) => ({
      ...{ classname: 'gap', name: placeOf(gap), file: gap.path },
      ...{ outcome: isUnproven ? 'failure' : 'skipped', message: gap.text, text: gap.text },
    })),
  };
  const body = Object.entries(suites).map(([name, cases]) => suiteXml(name, cases));
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="Belay">\n${body.join('')}</testsuites>\n`;
}
