import { type ReactNode, useMemo } from 'react';
import type { NumberedFinding } from '../../src/views/types.ts';
import { Diff, Files } from '../diff/diff.tsx';
import type { Notes } from '../diff/lines.tsx';
import { parseDiff } from '../diff/parse.ts';
import { FindingView } from '../run/findings.tsx';
import { Said } from '../run/transcript.tsx';
import type { FollowedRun } from '../run/use-run.ts';
import { Working } from '../run/working.tsx';
import { Fold } from '../ui/fold.tsx';
import { Loading, Problem } from '../ui/surfaces.tsx';
import { counted, numbered } from '../wording.ts';
import { Exchanges, FindingCard } from './finding-card.tsx';
import { Next } from './next.tsx';
import { Links, Opinions } from './opinions.tsx';
import { excerpt, place } from './placing.ts';
import { unanswered, useReport, useReviewedDiff } from './use-review.ts';

const cards = (run: FollowedRun, findings: NumberedFinding[] | undefined): ReactNode =>
  findings && (
    <div className="review-cards stack-tight">
      {findings.map((finding) => (
        <FindingCard key={finding.id} run={run} finding={finding} />
      ))}
    </div>
  );

/** The outcome first: each reviewer's word, and then each finding at its lines, the gravest first. */
export function Findings({ run }: { run: FollowedRun }): ReactNode {
  const report = useReport(run);
  const { data, error } = useReviewedDiff(run);
  const { files } = useMemo(() => parseDiff(data?.diff ?? ''), [data]);
  if (!data && !error) return <Loading />;

  const placed = place(report.findings, files);
  const excerpts = new Map(
    [...placed].map(([file, byLine]) => [{ ...file, lines: excerpt(file, byLine.keys()) }, byLine]),
  );
  const elsewhere = report.findings.filter(({ path }) => !files.some((file) => file.path === path));
  return (
    <>
      <Opinions report={report} />
      <Problem error={error} />
      {report.findings.length > 0 && <h2>{counted(report.findings.length, 'finding')}</h2>}
      {excerpts.size > 0 && (
        <Files
          files={[...excerpts.keys()]}
          notes={(file, line) => cards(run, excerpts.get(file)?.get(line))}
          excerpts
        />
      )}
      {elsewhere.length > 0 && cards(run, elsewhere)}
      {report.dismissed.length > 0 && (
        <Fold summary={counted(report.dismissed.length, 'dismissed finding')}>
          {report.dismissed.map((finding) => (
            <FindingView key={finding.id} finding={finding}>
              <p className="as-typed">
                <strong>Dismissed:</strong> {finding.reason}
              </p>
            </FindingView>
          ))}
        </Fold>
      )}
      {report.links && <Links report={report.links} />}
      <Exchanges questions={report.questions.filter(({ finding }) => finding === undefined)} />
      {numbered(unanswered(run)).map(([place, text]) => (
        <Said key={place} text={text} />
      ))}
      {run.view.state === 'running' && <Working run={run} withRetries />}
      <Next run={run} />
    </>
  );
}

export function Changes({ run }: { run: FollowedRun }): ReactNode {
  const { findings } = useReport(run);
  const { data, error } = useReviewedDiff(run);
  const { files } = useMemo(() => parseDiff(data?.diff ?? ''), [data]);
  if (!data) return <Loading error={error} />;
  const placed = place(findings, files);
  const notes: Notes = (file, line) => cards(run, placed.get(file)?.get(line));
  return <Diff files={files} notes={notes} />;
}
