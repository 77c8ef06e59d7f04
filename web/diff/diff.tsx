import type { ReactNode } from 'react';
import type { Gap } from '../../src/views/types.ts';
import { usePreference } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { visible } from '../ui/code.tsx';
import { Fold, useSome } from '../ui/fold.tsx';
import { Badge } from '../ui/surfaces.tsx';
import { counted, numbered } from '../wording.ts';
import { Lines, type Notes } from './lines.tsx';
import type { DiffFile } from './parse.ts';
import './diff.css';

const FILES_AT_FIRST = 100;
const OPEN_FILES = 20;

function Tally({ files }: { files: DiffFile[] }): ReactNode {
  const count = (wanted: string): number =>
    files.flatMap(({ lines }) => lines.filter(({ kind }) => kind === wanted)).length;
  return (
    <span className="diff-tally">
      <ins>+{count('added')}</ins> <del>−{count('removed')}</del>
    </span>
  );
}

interface FilesProps {
  files: DiffFile[];
  split?: boolean;
  notes?: Notes | undefined;
  /** Marks the lines that no test holds. */
  gaps?: readonly Gap[] | undefined;
  /** Each holds only some of its lines, so all are open and none has a tally. */
  excerpts?: boolean;
}

export function Files({ files, split = false, notes, gaps, excerpts }: FilesProps): ReactNode {
  const [shown, more] = useSome(files, FILES_AT_FIRST, 'file');
  return (
    <div className="stack">
      {numbered(shown).map(([place, file]) => (
        <Fold
          key={`${place} ${file.path}`}
          className="diff-file"
          open={excerpts || place < OPEN_FILES}
          summary={
            <>
              <code className="grow">{visible(file.path) || 'Changes'}</code>
              {file.remarks.map((remark) => (
                <Badge key={remark}>{visible(remark)}</Badge>
              ))}
              {!excerpts && <Tally files={[file]} />}
            </>
          }
        >
          <Lines file={file} split={split} notes={notes} gaps={gaps} />
        </Fold>
      ))}
      {more}
    </div>
  );
}

/** A whole change, unified or side by side. */
export function Diff({ files, notes, gaps }: Pick<FilesProps, 'files' | 'notes' | 'gaps'>): ReactNode {
  const [layout, setLayout] = usePreference('diff', 'Unified');
  return (
    <div className="stack">
      <div className="row">
        <p className="grow">
          <strong>{counted(files.length, 'file')} changed</strong> <Tally files={files} />
        </p>
        {['Unified', 'Side by side'].map((name) => (
          <Button key={name} look="quiet" aria-pressed={layout === name} onClick={() => setLayout(name)}>
            {name}
          </Button>
        ))}
      </div>
      <Files files={files} split={layout !== 'Unified'} notes={notes} gaps={gaps} />
    </div>
  );
}
