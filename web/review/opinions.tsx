import type { ReactNode } from 'react';
import {
  coverageInWords,
  gapsIn,
  linksInWords,
  REVIEWER_LABELS,
  summaryOfOpinion,
  verdictInWords,
  verdictsIn,
} from '../../src/views/review.ts';
import type { Link, LinkReport, Report } from '../../src/views/types.ts';
import { Code } from '../ui/code.tsx';
import { Fold, useSome } from '../ui/fold.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Badge, Card, type Tone } from '../ui/surfaces.tsx';
import { numbered, sentence } from '../wording.ts';

const LINKS_AT_FIRST = 30;

export const Opinions = ({ report }: { report: Report }): ReactNode =>
  report.opinions.length > 0 && (
    <ul className="panel rows">
      {report.focus && (
        <li className="card-body as-typed">
          <strong>Focus:</strong> {report.focus}
        </li>
      )}
      {verdictsIn(report).map((opinion) => (
        <Opinion key={opinion.reviewer} opinion={opinion} />
      ))}
    </ul>
  );

function Opinion({ opinion }: { opinion: Report['opinions'][number] }): ReactNode {
  const { reviewer, approved, coverage } = opinion;
  const gaps = gapsIn(coverage);
  const covered = <span className="small muted">{coverageInWords(coverage)}</span>;
  return (
    <li className="card-body stack-tight">
      <div className="row">
        <h2>{REVIEWER_LABELS[reviewer]} reviewer</h2>
        <Badge tone={approved ? 'plain' : approved === undefined ? 'bad' : 'warn'}>
          {sentence(verdictInWords(opinion))}
        </Badge>
        <span className="grow" />
        {gaps.length === 0 && covered}
      </div>
      <Markdown text={summaryOfOpinion(opinion)} />
      {gaps.length > 0 && (
        <Fold summary={covered}>
          {gaps.map(([heading, paths]) => (
            <div key={heading} className="stack-tight">
              <strong className="small">{heading}</strong>
              <Code text={paths.join('\n')} />
            </div>
          ))}
        </Fold>
      )}
    </li>
  );
}

const STATES: Record<Link['state'], [label: string, tone: Tone]> = {
  broken: ['Broken', 'bad'],
  unsure: ['Needs a look', 'warn'],
  skipped: ['Skipped', 'plain'],
};

/** An address is only shown, never a link: it is the change's, and may lead anywhere. */
export function Links({ report }: { report: LinkReport }): ReactNode {
  const worstFirst = Object.keys(STATES).flatMap((wanted) => report.links.filter(({ state }) => state === wanted));
  const [links, more] = useSome(worstFirst, LINKS_AT_FIRST, 'link');
  return (
    <Card title="Documentation links" icon="book" tone={report.problem ? 'bad' : 'plain'} flush>
      <ul className="rows">
        <li className="card-body as-typed">{linksInWords(report)}</li>
        {numbered(links).map(([place, { state, url, file, reason }]) => (
          <li key={place} className="card-body review-link">
            <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>
            <code className="as-typed">{url}</code>
            <span className="small muted as-typed">
              In {file}. {reason}
            </span>
          </li>
        ))}
      </ul>
      {more}
    </Card>
  );
}
