import { type ReactNode, useState } from 'react';
import type { MemoryView } from '../../src/shells/server/api.ts';
import { api, resultOf, useAction } from '../api.ts';
import { useProject } from '../project/project.tsx';
import { useDraft } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Form, TextArea } from '../ui/form.tsx';
import { Badge, Card, Notice, Problem } from '../ui/surfaces.tsx';
import { Sources } from './sources.tsx';
import { short } from './version.ts';

interface Draft {
  /** The version that was current when the typing began. */
  seen: string | undefined;
  notes: string;
  paths: string;
}

export function Editor({ saved }: { saved: MemoryView }): ReactNode {
  const { id: project } = useProject();
  const [kept, keep] = useDraft(`memory ${project}`);
  /** What this editor stored last, which shows until the page has read it back. */
  const [stored, setStored] = useState<Draft & { replaces: string | undefined }>();
  const { run, busy, error } = useAction();
  const read = { seen: saved.id, notes: saved.notes, paths: saved.sources.map(({ path }) => path).join('\n') };
  const isBehind = stored !== undefined && stored.replaces === saved.id && stored.seen !== saved.id;
  if (stored && !isBehind) setStored(undefined);
  const clean = isBehind ? stored : read;
  const draft: Draft = kept ? JSON.parse(kept) : clean;
  const change = (part: Partial<Draft>): void => keep(JSON.stringify({ ...draft, ...part }));

  const save = (refresh: boolean): Promise<void> =>
    run(async () => {
      const json = { seen: draft.seen, notes: draft.notes, paths: draft.paths.split('\n'), refresh };
      const { id } = await resultOf(api.memory[':project'].$put({ param: { project }, json }));
      setStored({ ...draft, seen: id, replaces: saved.id });
      keep(undefined);
    });
  const state = kept ? (
    <Badge tone="warn">Unsaved draft</Badge>
  ) : (
    clean.seen && <Badge icon="check">Version {short(clean.seen)}</Badge>
  );

  return (
    <Card title="Notes and files" icon="pencil" actions={<span role="status">{state}</span>}>
      <Form onSubmit={() => save(false)}>
        <TextArea
          label="Notes"
          hint={`Architecture, invariants, decisions and terms, in text or Markdown. ${new Blob([draft.notes]).size.toLocaleString('en')} of 32,000 bytes.`}
          rows={8}
          readOnly={busy}
          value={draft.notes}
          onChange={(notes) => change({ notes })}
        />
        <TextArea
          label="Reference files"
          hint="Up to 24 paths from the project's top, one on each line. They are read from committed HEAD."
          rows={3}
          spellCheck={false}
          readOnly={busy}
          value={draft.paths}
          onChange={(paths) => change({ paths })}
        />
        {draft.seen !== clean.seen && (
          <Notice tone="warn">
            Someone has changed the memory since you began. Copy what you want to keep, then load the current version.
          </Notice>
        )}
        <Problem error={error} />
        <div className="row">
          <Button type="submit" look="primary" disabled={busy || !kept}>
            Save memory
          </Button>
          <Button icon="refresh" disabled={busy || !draft.paths.trim()} onClick={() => save(true)}>
            Refresh sources & save
          </Button>
          {kept && (
            <Button look="quiet" onClick={() => run(async () => keep(undefined))}>
              Discard draft & load current
            </Button>
          )}
        </div>
      </Form>
      <Sources memory={saved} />
    </Card>
  );
}
