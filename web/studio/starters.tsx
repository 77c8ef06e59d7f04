import { type ReactNode, useState } from 'react';
import type { Spec } from '../../src/views/types.ts';
import { Confirm } from '../ui/dialog.tsx';
import { Icon, type IconName } from '../ui/icon.tsx';

const ICONS: Record<string, IconName> = {
  conformance: 'flask',
  'incident-operations': 'bell',
  research: 'search',
  'codebase-engineering': 'terminal',
};

interface StartersProps {
  starters: Spec[];
  spec: Spec;
  onChoose(spec: Spec): void;
}

/** Asks before it replaces a spec that has been edited. */
export function Starters({ starters, spec, onChoose }: StartersProps): ReactNode {
  const [wanted, setWanted] = useState<Spec>();
  const isEdited = !starters.some((starter) => JSON.stringify(starter) === JSON.stringify(spec));
  return (
    <fieldset className="starters" aria-label="Starting points">
      {starters.map((starter) => (
        <button
          key={starter.slug}
          type="button"
          aria-pressed={starter.slug === spec.slug}
          onClick={() => (isEdited ? setWanted : onChoose)(starter)}
        >
          <strong>
            <Icon name={ICONS[starter.slug] ?? 'task'} /> {starter.name}
          </strong>
          <span className="small muted">{starter.description}</span>
        </button>
      ))}
      {wanted && (
        <Confirm
          title={`Start from ${wanted.name}?`}
          action="Replace my spec"
          danger
          onConfirm={async () => onChoose(wanted)}
          onClose={() => setWanted(undefined)}
        >
          <p>Your changes to {spec.name} will be lost, unless you have exported them.</p>
        </Confirm>
      )}
    </fieldset>
  );
}
