import type { EntryOf } from '../../src/views/types.ts';
import { LinkButton } from '../ui/button.tsx';
import type { Kind } from './kind.ts';

/** Its gates are answered, and its work is resumed, at its parent. */
export const subagent: Kind = {
  label: 'Subagent',
  icon: 'branch',
  Next: ({ run: { entries } }) => (
    <div className="row">
      <LinkButton href={`/runs/${(entries[0] as EntryOf<'created'>).parent}`}>Go to its parent</LinkButton>
    </div>
  ),
};
