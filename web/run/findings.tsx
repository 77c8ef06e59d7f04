import type { ReactNode } from 'react';
import { placeOf, verdictInWords } from '../../src/views/review.ts';
import type { Finding, ReviewVerdict } from '../../src/views/types.ts';
import { Fold } from '../ui/fold.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Badge, Card, type Tone } from '../ui/surfaces.tsx';
import { counted, numbered, sentence } from '../wording.ts';

const TONES: Record<Finding['severity'], Tone> = {
  critical: 'bad',
  high: 'bad',
  medium: 'warn',
  low: 'plain',
  info: 'plain',
};

/** `children` are what can be done about it. */
export function FindingView({ finding, children }: { finding: Finding; children?: ReactNode }): ReactNode {
  const { severity, title, detail, path } = finding;
  return (
    <div className="card-body stack-tight">
      <div className="row">
        <Badge tone={TONES[severity]}>{sentence(severity)}</Badge>
        <strong className="grow">{title}</strong>
      </div>
      {path && <code className="muted as-typed">{placeOf(finding)}</code>}
      {detail && <Markdown text={detail} />}
      {children}
    </div>
  );
}

interface ReviewProps {
  verdict: ReviewVerdict;
  role?: string;
  folded?: boolean;
}

export function ReviewCard({ verdict, role = 'reviewer', folded }: ReviewProps): ReactNode {
  const { summary, findings } = verdict;
  return (
    <Card title={`${sentence(role)} ${verdictInWords(verdict)}`} icon="eye">
      <Markdown text={summary} />
      {findings.length > 0 && (
        <Fold summary={counted(findings.length, 'finding')} open={!folded}>
          {numbered(findings).map(([place, finding]) => (
            <FindingView key={place} finding={finding} />
          ))}
        </Fold>
      )}
    </Card>
  );
}
