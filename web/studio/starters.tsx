import { type ReactNode, useState } from 'react';
import type { Spec } from '../../src/views/types.ts';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Icon, type IconName } from '../ui/icon.tsx';
import type { Shelf } from './draft.ts';

const ICONS: Record<string, IconName> = {
  conformance: 'flask',
  'incident-operations': 'bell',
  research: 'search',
  'codebase-engineering': 'terminal',
};

export const Starters = ({ starters, shelf }: { starters: Spec[]; shelf: Shelf }): ReactNode => (
  <fieldset className="starters" aria-label="Starting points">
    {starters.map(({ slug, name, description }) => (
      <button key={slug} type="button" aria-pressed={slug === shelf.shown} onClick={() => shelf.show(slug)}>
        <strong>
          <Icon name={ICONS[slug] ?? 'task'} /> {name}
        </strong>
        <span className="small muted">{description}</span>
      </button>
    ))}
  </fieldset>
);

/** Every spec that was edited or opened in this browser, until it is deleted. */
export function Drafts({ shelf: { drafts, shown, show, forget } }: { shelf: Shelf }): ReactNode {
  const [doomed, setDoomed] = useState<string>();
  const all = Object.entries(drafts).map(([id, { name }], at, every) => {
    const namesakes = every.slice(0, at).filter(([, other]) => other.name === name).length;
    return { id, label: `${name || 'Untitled'}${namesakes > 0 ? ` (${namesakes + 1})` : ''}` };
  });
  const asked = all.find(({ id }) => id === doomed);
  return (
    <fieldset className="row drafts" aria-label="Your drafts">
      <span className="small muted">
        {all.length > 0 ? 'Your drafts' : 'Editing a starting point makes a draft, which this browser keeps.'}
      </span>
      {all.map(({ id, label }) => (
        <span key={id} className="draft">
          <Button look="quiet" aria-pressed={id === shown} onClick={() => show(id)}>
            {label}
          </Button>
          <Button look="quiet" icon="close" aria-label={`Delete the draft ${label}`} onClick={() => setDoomed(id)} />
        </span>
      ))}
      {asked && (
        <Confirm
          title={`Delete the draft “${asked.label}”?`}
          action="Delete it"
          danger
          onConfirm={async () => forget(asked.id)}
          onClose={() => setDoomed(undefined)}
        >
          <p>It is lost, unless you have exported it. Its runs stay.</p>
        </Confirm>
      )}
    </fieldset>
  );
}
