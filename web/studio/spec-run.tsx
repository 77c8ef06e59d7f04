import type { ReactNode } from 'react';
import type { EntryOf, Spec, SpecInput } from '../../src/views/types.ts';
import { accepted, api, useAction, useQuery } from '../api.ts';
import { download } from '../download.ts';
import { Controls } from '../run/controls.tsx';
import type { Kind } from '../run/kind.ts';
import type { FollowedRun } from '../run/use-run.ts';
import { Button } from '../ui/button.tsx';
import { Code } from '../ui/code.tsx';
import { Fold } from '../ui/fold.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Card, Problem } from '../ui/surfaces.tsx';
import { folderName } from '../wording.ts';
import { Export } from './export.tsx';
import { Inspector } from './inspector.tsx';
import './studio.css';

const specOf = ({ entries }: FollowedRun): Spec => ((entries[0] as EntryOf<'created'>).input as SpecInput).spec;

/** What a run has left behind, once it has stopped working. */
function Outcome({ run }: { run: FollowedRun }): ReactNode {
  const { id, state, updatedAt } = run.view;
  const key = ['running', 'waiting', 'queued'].includes(state) ? null : ['outcome', id, updatedAt];
  const { data, error } = useQuery(key, () => api.studio.runs[':id'].$get({ param: { id } }));
  if (!data) return <Problem error={error} />;
  const { fileDownloads } = specOf(run).runtime.sandbox;
  return (
    <>
      {data.artifact && <Artifact {...data.artifact} />}
      {data.files.length > 0 && (
        <Card title="Files that it wrote" icon="diff">
          <div className="stack-tight">
            {data.files.map((path) => (
              <Written key={path} id={id} path={path} isOffered={fileDownloads} />
            ))}
          </div>
        </Card>
      )}
    </>
  );
}

function Written({ id, path, isOffered }: { id: string; path: string; isOffered: boolean }): ReactNode {
  const { run, busy, error } = useAction();
  async function save(): Promise<void> {
    const pending = api.studio.runs[':id'].file.$get({ param: { id }, query: { path } });
    download(folderName(path), await (await accepted(pending)).blob());
  }
  return (
    <>
      <div className="row">
        <code className="grow as-typed">{path}</code>
        {isOffered && (
          <Button
            look="quiet"
            icon="download"
            aria-label={`Download ${path}`}
            disabled={busy}
            onClick={() => run(save)}
          />
        )}
      </div>
      <Problem error={error} />
    </>
  );
}

function Artifact({ name, text }: { name: string; text: string }): ReactNode {
  const save = (
    <Button icon="download" onClick={() => download(name, text)}>
      Download
    </Button>
  );
  return (
    <Card title={`Artifact: ${name}`} icon="file" tone="accent" actions={save}>
      {name.endsWith('.md') ? (
        <Markdown text={text} />
      ) : (
        <Fold summary="The blueprint: this spec, and what the runtime guarantees">
          <Code text={text} language="json" />
        </Fold>
      )}
    </Card>
  );
}

const SpecTab = ({ run }: { run: FollowedRun }): ReactNode => (
  <>
    <Export spec={specOf(run)} />
    <Code text={JSON.stringify(specOf(run), null, 2)} language="json" />
  </>
);

export const spec: Kind = {
  label: 'Harness',
  icon: 'flask',
  tabs: { Inspector, Spec: SpecTab },
  Next: ({ run }) => (
    <>
      <Outcome run={run} />
      <Controls run={run} placeholder="Ask for more" />
    </>
  ),
};
