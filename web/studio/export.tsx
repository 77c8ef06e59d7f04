import { type ReactNode, useState } from 'react';
import type { Spec } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Card, Notice, Problem } from '../ui/surfaces.tsx';

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function Export({ spec, disabled = false }: { spec: Spec; disabled?: boolean }): ReactNode {
  const { run, busy, error } = useAction();
  const [notes, setNotes] = useState<string[]>([]);
  async function save(target: 'harness' | 'blueprint' | 'trueforge'): Promise<void> {
    setNotes([]);
    const exported =
      target === 'harness'
        ? { text: JSON.stringify(spec, null, 2), notes: [] }
        : await resultOf(api.studio.export.$post({ json: { spec, target } }));
    download(`${spec.slug}.${target}.json`, `${exported.text}\n`);
    setNotes(exported.notes);
  }
  const button = (target: Parameters<typeof save>[0], label: string): ReactNode => (
    <Button icon="download" disabled={disabled || busy} onClick={() => run(() => save(target))}>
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
      <Problem error={error} />
      {notes.length > 0 && <Notice>{notes.join(' ')}</Notice>}
    </Card>
  );
}
