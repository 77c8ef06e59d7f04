import { type ReactNode, useState } from 'react';
import type { Spec } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { download } from '../download.ts';
import { Button } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Card, Notice, Problem } from '../ui/surfaces.tsx';

type Target = 'harness' | 'blueprint' | 'trueforge';

interface ExportProps {
  spec: Spec;
  disabled?: boolean;
  /** Tools that nothing here provides. The spec may be meant for a place that has them, so the person is asked. */
  unknownTools?: string[];
}

export function Export({ spec, disabled = false, unknownTools = [] }: ExportProps): ReactNode {
  const [wanted, setWanted] = useState<Target>();
  const { run, busy, error } = useAction();
  const [notes, setNotes] = useState<string[]>([]);
  async function save(target: Target): Promise<void> {
    setNotes([]);
    const exported =
      target === 'harness'
        ? { text: JSON.stringify(spec, null, 2), notes: [] }
        : await resultOf(api.studio.export.$post({ json: { spec, target } }));
    download(`${spec.slug}.${target}.json`, `${exported.text}\n`);
    setNotes(exported.notes);
  }
  const button = (target: Target, label: string): ReactNode => (
    <Button
      icon="download"
      disabled={disabled || busy}
      onClick={() => (unknownTools.length > 0 ? setWanted(target) : run(() => save(target)))}
    >
      {label}
    </Button>
  );
  return (
    <Card title="Export" icon="download">
      <p className="muted">
        None of these holds a credential. <code>belay spec run</code> takes the spec or the blueprint.
      </p>
      <div className="row">
        {button('harness', 'Spec')}
        {button('blueprint', 'Blueprint')}
        {button('trueforge', 'TrueForge AgentSpec')}
      </div>
      {wanted && (
        <Confirm
          title="Export with an unknown tool?"
          action="Export all the same"
          danger
          onConfirm={() => save(wanted)}
          onClose={() => setWanted(undefined)}
        >
          <p>
            Nothing here provides {unknownTools.join(', ')}. Check the spelling. The spec runs only where a tool has
            that name.
          </p>
        </Confirm>
      )}
      <Problem error={error} />
      {notes.length > 0 && <Notice>{notes.join(' ')}</Notice>}
    </Card>
  );
}
