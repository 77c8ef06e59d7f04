import { type ReactNode, useState } from 'react';
import type { ModelPick } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { ExportCard } from '../handoff/export.tsx';
import { ImportCard } from '../handoff/import.tsx';
import { useProject } from '../project/project.tsx';
import { ModelPicker, useProjectOffers } from '../task/model-picker.tsx';
import { Badge, Card, Notice, Page, Problem, withCommands } from '../ui/surfaces.tsx';
import { counted } from '../wording.ts';

export function Settings(): ReactNode {
  const { name, folder } = useProject();
  return (
    <Page title="Settings" lead={`For ${name}, in ${folder}.`}>
      <Backend />
      <ExportCard />
      <ImportCard />
    </Page>
  );
}

function Backend(): ReactNode {
  const { id, settings } = useProject();
  const offers = useProjectOffers(id);
  const { run, error } = useAction();
  const [isSaved, setSaved] = useState(false);
  const save = (json: ModelPick): Promise<void> =>
    run(() => resultOf(api.projects[':id'].settings.$put({ param: { id }, json })).then(() => setSaved(true)));
  const isGone = settings.backend && offers.data?.every(({ backend }) => backend !== settings.backend);
  return (
    <Card
      title="Preferred backend"
      icon="settings"
      actions={<span role="status">{isSaved && <Badge icon="check">Saved</Badge>}</span>}
    >
      <p className="muted">
        New tasks begin with this, unless <code>belay web</code> was started with a model. Any reply can use another.
      </p>
      <div className="field">
        <ModelPicker label="Preferred backend and model" offers={offers} value={settings} onChange={save} />
      </div>
      <Problem error={error ?? offers.error} />
      {isGone && (
        <Notice tone="warn">
          “{settings.backend}” is not among the backends found now. Where it cannot be used, tasks take the configured
          default. Choose a replacement above.
        </Notice>
      )}
      <div className="stack-tight">
        {offers.data?.map(({ backend, models, error }) => (
          <p key={backend} className="small as-typed">
            <strong>{backend}</strong>{' '}
            <span className="muted">{withCommands(error ?? counted(models.length, 'model'))}</span>
          </p>
        ))}
      </div>
    </Card>
  );
}
