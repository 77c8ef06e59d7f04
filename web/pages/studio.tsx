import { type ReactNode, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import type { Spec } from '../../src/views/types.ts';
import { api, resultOf, useAction, useQuery } from '../api.ts';
import { useTabProject } from '../project/project.tsx';
import { Composer } from '../run/composer.tsx';
import { RunList, useRuns } from '../run/run-list.tsx';
import { useDraft } from '../stored.ts';
import { type Draft, useShelf } from '../studio/draft.ts';
import { Editor } from '../studio/editor.tsx';
import { Export } from '../studio/export.tsx';
import { Drafts, Starters } from '../studio/starters.tsx';
import { Button } from '../ui/button.tsx';
import { Fold } from '../ui/fold.tsx';
import { Input } from '../ui/form.tsx';
import { Badge, Loading, Notice, Page, Problem } from '../ui/surfaces.tsx';
import { counted } from '../wording.ts';
import '../studio/studio.css';

export function Studio(): ReactNode {
  const { data, error } = useQuery(['studio'], () => api.studio.$get());
  return data ? <Workbench {...data} /> : <Loading error={error} />;
}

function Workbench({ starters, folder: usual }: { starters: Spec[]; folder: string }): ReactNode {
  const [folder, setFolder] = useDraft('spec folder', useTabProject()?.folder ?? usual);
  const tools = useQuery(['tools', folder], () => api.studio.tools.$get({ query: { folder } }), { keep: true });
  const shelf = useShelf(starters, tools.data);
  const [, navigate] = useLocation();
  const { draft } = shelf;
  const { spec, problems } = draft;
  const recent = useRuns({ workflow: 'spec', limit: '1' }).data ?? [];

  async function start(prompt: string): Promise<void> {
    const { data } = await resultOf(api.runs.$post({ json: { prompt, spec, folder } }));
    navigate(`/runs/${data.id}`);
  }
  return (
    <Page title="Studio" lead="Choose a harness or build your own, and say what it should deliver.">
      <div className="stack-tight">
        <Starters starters={starters} shelf={shelf} />
        <Drafts shelf={shelf} />
      </div>
      <div className="stack">
        <Composer
          draft="spec prompt"
          placeholder="Describe the outcome that you want"
          label="Run"
          disabled={problems.size > 0}
          onSend={start}
        >
          <span className="spec-summary grow clipped small muted">{summaryOf(spec)}</span>
        </Composer>
        {spec.model.provider !== 'runbook' && (
          <Input label="Works in" value={folder} problem={tools.error?.message} onChange={setFolder} />
        )}
      </div>
      <Fold summary={<EditorTitle draft={draft} />} className="fold spec-fold">
        <div className="stack">
          <Open onOpen={shelf.add} />
          <Editor draft={draft} />
          <Export spec={spec} disabled={!draft.isValid} unknownTools={draft.unknownTools} />
        </div>
      </Fold>
      {recent.length > 0 && (
        <section className="stack-tight">
          <h2>Recent runs</h2>
          <RunList filter={{ workflow: 'spec' }} />
        </section>
      )}
    </Page>
  );
}

function summaryOf({ name, model: { provider, id } }: Spec): string {
  if (provider === 'runbook') return `${name} · no model`;
  return `${name} · ${provider === 'belay' && id === 'default' ? 'your usual model' : id}`;
}

const EditorTitle = ({ draft: { problems } }: { draft: Draft }): ReactNode => (
  <>
    <strong>Edit and export the spec</strong>
    {problems.size > 0 && <Badge tone="bad">{counted(problems.size, 'problem')}</Badge>}
  </>
);

function Open({ onOpen }: { onOpen(spec: Spec): void }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const { run, error } = useAction();
  const [notes, setNotes] = useState<string[]>([]);
  async function open(input: HTMLInputElement): Promise<void> {
    const [file] = input.files ?? [];
    if (!file) return;
    const json = { name: file.name, text: await file.text() };
    input.value = ''; // So that the same file can be opened again, once it is mended.
    const read = await resultOf(api.studio.read.$post({ json }));
    setNotes(read.notes);
    onOpen(read.spec);
  }
  return (
    <>
      <div className="row">
        <p className="grow small muted">This browser keeps your changes. A file opens as another draft.</p>
        <input
          ref={picker}
          type="file"
          accept=".json,.jsonc"
          hidden
          onChange={({ target }) => run(() => open(target))}
        />
        <Button icon="upload" onClick={() => picker.current?.click()}>
          Open a spec file
        </Button>
      </div>
      <Problem error={error} />
      {notes.length > 0 && <Notice tone="warn">{notes.join(' ')}</Notice>}
    </>
  );
}
