import type { ReactNode } from 'react';
import type { MemoryView } from '../../src/shells/server/api.ts';
import { Code } from '../ui/code.tsx';
import { Fold } from '../ui/fold.tsx';
import { Badge } from '../ui/surfaces.tsx';
import { short } from './version.ts';

/** The saved copies of the reference files. */
export function Sources({ memory: { sources, revision = '' } }: { memory: MemoryView }): ReactNode {
  if (sources.length === 0) return null;
  return (
    <div className="stack-tight">
      <h3>
        Saved source contents <span className="small muted">from commit {short(revision)}</span>
      </h3>
      {sources.map(({ path, content, state }) => (
        <Fold
          key={path}
          summary={
            <>
              <code className="clipped">{path}</code> {state !== 'fresh' && <Badge tone="warn">Stale: {state}</Badge>}
            </>
          }
        >
          <Code text={content} />
        </Fold>
      ))}
    </div>
  );
}
