import type { ReactNode } from 'react';
import { labelOf, standingOf, summaryOf, toneOfReceipt } from '../../src/views/receipt.ts';
import type { CheckOutcome, CheckResult, Flaw, Receipt, TestOutcome, TestResult } from '../../src/views/types.ts';
import { Code } from '../ui/code.tsx';
import { Fold, useSome } from '../ui/fold.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge, Card, type Tone, withCommands } from '../ui/surfaces.tsx';
import { counted, numbered } from '../wording.ts';
import { ProofDetails } from './proof.tsx';
import './receipt.css';

const FLAWS: Record<Flaw, [Tone, string]> = {
  fails: ['bad', ''],
  vanished: ['bad', 'no longer runs'],
  'not-found': ['bad', 'required, but not found'],
  'must-fail': ['bad', 'must fail'],
  'fails-frozen': ['warn', 'fails with the original tests'],
  removed: ['warn', 'removed or renamed'],
  skipped: ['warn', 'now skipped'],
  altered: ['warn', 'may check less'],
  'still-fails': ['warn', 'as before'],
  'fails-as-required': ['warn', 'fails as required'],
};

const isNews = ({ flaw, flaky, base, candidate }: TestResult): boolean => Boolean(flaw || flaky) || base !== candidate;
const rank = (test: TestResult): number => (test.flaw ? 0 : isNews(test) ? 1 : 2);

/** `brief` leaves out what is as it was before. */
export function ReceiptCard({ receipt, brief = false }: { receipt: Receipt; brief?: boolean }): ReactNode {
  const { tests } = receipt;
  const listed = (brief ? tests.filter(isNews) : tests).toSorted((a, b) => rank(a) - rank(b));
  const [shown, more] = useSome(listed, brief ? 8 : 200, 'test');
  const checks = receipt.checks.filter(
    ({ flaw }) => !brief || listed.length === 0 || (flaw && !listed.some((test) => test.flaw === flaw)),
  );
  const tally = (['passed', 'failed', 'skipped'] as const).flatMap((outcome) => {
    const { length } = tests.filter(({ candidate }) => candidate === outcome);
    return length > 0 ? `${length.toLocaleString('en')} ${outcome}` : [];
  });
  return (
    <Card
      title={`Receipt: ${standingOf(receipt)}`}
      icon="receipt"
      tone={toneOfReceipt(receipt)}
      actions={<span className="small">{tally.join(', ')}</span>}
      flush
    >
      <p className="receipt-reason as-typed">{withCommands(summaryOf(receipt))}</p>
      <ProofDetails receipt={receipt} />
      <Results title="Check" results={checks} />
      <Results title="Test" results={shown} />
      {more}
      <Terms receipt={receipt} />
    </Card>
  );
}

function Results({ title, results }: { title: string; results: (CheckResult | TestResult)[] }): ReactNode {
  if (results.length === 0) return null;
  return (
    <table className="table receipt-table">
      <thead>
        <tr>
          <th>{title}</th>
          <th>Before</th>
          <th>After</th>
        </tr>
      </thead>
      <tbody>
        {numbered(results).map(([place, result]) => (
          <Result key={place} result={result} />
        ))}
      </tbody>
    </table>
  );
}

function Result({ result }: { result: CheckResult | TestResult }): ReactNode {
  const { flaw, base, candidate } = result;
  const test = 'file' in result ? result : undefined;
  const check = 'command' in result ? result : undefined;
  const output = test?.detail ?? check?.output;
  const [tone, remark] = flaw ? FLAWS[flaw] : [];
  return (
    <tr>
      <th scope="row">
        <div className="row receipt-name">
          <span>{check ? withCommands(labelOf(check)) : test?.name || test?.file}</span>
          <span className="small muted">
            {test ? test.name && test.file : result.package !== '.' && result.package}
          </span>
          {test && !base && candidate && <Badge>new</Badge>}
          {test?.flaky && <Badge tone="warn">flaky</Badge>}
          {remark && <Badge tone={tone}>{remark}</Badge>}
        </div>
        {output && (
          <Fold summary="Output">
            <Code text={output} />
          </Fold>
        )}
      </th>
      <td>
        <Outcome
          outcome={base ?? (test?.failsOnBase === undefined ? undefined : test.failsOnBase ? 'failed' : 'passed')}
        />
      </td>
      <td>
        <Outcome outcome={candidate} />
      </td>
    </tr>
  );
}

function Outcome({ outcome }: { outcome: CheckOutcome | TestOutcome | undefined }): ReactNode {
  if (!outcome || outcome === 'skipped') return <span className="outcome muted">{outcome ?? 'absent'}</span>;
  const passed = outcome === 'passed';
  return (
    <span className="outcome" data-tone={passed ? 'good' : 'bad'}>
      <Icon name={passed ? 'check' : 'close'} />
      {outcome.replace('-', ' ')}
    </span>
  );
}

/** What the verdict rests on, and what it leaves out. */
function Terms({ receipt }: { receipt: Receipt }): ReactNode {
  const { tree, sandbox, strength, protectedChanges, dependenciesChanged, unaffected, approved = [] } = receipt;
  return (
    <footer className="receipt-terms stack-tight small muted">
      {protectedChanges.length > 0 && (
        <p>
          {counted(protectedChanges.length, 'protected file')}:{' '}
          {protectedChanges.map(({ path, change }) => `${path} (${change})`).join(', ')}
        </p>
      )}
      {numbered(approved).map(([place, { reason, note, imported }]) => (
        <p key={place}>
          Approved by a person{imported && ' on another machine'}: {withCommands(reason)} {note}
        </p>
      ))}
      {unaffected && <p>Not checked, as unaffected: {unaffected.join(', ')}</p>}
      <div className="row">
        <span>
          Tree <code>{tree.slice(0, 12)}</code> · {strength === 'per-test' ? 'judged test by test' : 'exit codes only'}
          {sandbox !== 'none' && ` · ${sandbox} sandbox`}
        </span>
        {sandbox === 'none' && <Badge tone="warn">no sandbox</Badge>}
        {dependenciesChanged && <Badge tone="warn">dependencies changed</Badge>}
      </div>
    </footer>
  );
}
