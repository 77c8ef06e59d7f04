import type { ReactNode } from 'react';
import { placeOf } from '../../src/views/receipt.ts';
import type { Receipt } from '../../src/views/types.ts';
import { Fold, useSome } from '../ui/fold.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge, withCommands } from '../ui/surfaces.tsx';
import { counted, numbered } from '../wording.ts';

/** What a receipt says of the change itself: its suspicions, its gaps, and the test that holds each unit. */
export function ProofDetails({ receipt: { proof, suspicions = [] } }: { receipt: Receipt }): ReactNode {
  const { units = [], gaps = [], skipped = [], reason } = proof ?? {};
  const [shownGaps, moreGaps] = useSome(gaps, 8, 'gap');
  const [shownUnits, moreUnits] = useSome(units, 50, 'unit');
  if (suspicions.length + units.length + skipped.length === 0) return null;
  return (
    <div className="receipt-proof stack-tight">
      {numbered(suspicions).map(([place, suspicion]) => (
        <p key={place} className="as-typed">
          <Badge tone="warn">{suspicion.kind}</Badge> <code>{placeOf(suspicion)}</code> {withCommands(suspicion.reason)}
        </p>
      ))}
      {numbered(shownGaps).map(([place, gap]) => (
        <p key={place}>
          <Badge tone="warn">gap</Badge> <code>{placeOf(gap)}</code> {withCommands(gap.text)}
        </p>
      ))}
      {moreGaps}
      {units.length > 0 && reason && <p className="muted">{withCommands(reason)}</p>}
      {skipped.length > 0 && (
        <Fold summary={`${counted(skipped.length, 'file')} left out of the proof`}>
          <p className="small muted">{skipped.map(({ path, reason }) => `${path} (${reason})`).join(', ')}</p>
        </Fold>
      )}
      {units.length > 0 && (
        <Fold summary="Which test holds what">
          {numbered(shownUnits).map(([place, { name, held, by, untried, ...at }]) => (
            <div key={place} className="row receipt-name">
              <span className="outcome" data-tone={held ? 'good' : 'warn'}>
                <Icon name={held ? 'check' : 'close'} label={held ? 'held' : 'not held'} />
                <code>{name}</code>
              </span>
              <span className="small muted">
                {placeOf(at)} · {by ?? (untried ? 'untried' : 'not held')}
              </span>
            </div>
          ))}
          {moreUnits}
        </Fold>
      )}
    </div>
  );
}
