import type { ReactNode } from 'react';
import type { SWRResponse } from 'swr';
import type { Offer, RunView } from '../../src/shells/server/api.ts';
import type { ModelPick } from '../../src/views/types.ts';
import { type ApiError, api, resultOf, useAction, useQuery } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Problem } from '../ui/surfaces.tsx';
import { folderName } from '../wording.ts';
import './model-picker.css';

type Offers = SWRResponse<Offer[], ApiError>;

export const useProjectOffers = (id: string): Offers =>
  useQuery(['models', id], () => api.projects[':id'].models.$get({ param: { id } }), { once: true });

interface PickerProps {
  label: string;
  offers: Offers;
  value: ModelPick;
  /** What to call a value that no catalogue has. */
  unlisted?: string | undefined;
  onChange(pick: ModelPick): void;
}

const spelled = ({ backend, model }: ModelPick): string => JSON.stringify({ backend, model });

/** The configured default can be chosen whether or not any catalogue loads. */
export function ModelPicker({ label, offers, value, unlisted, onChange }: PickerProps): ReactNode {
  const { data = [], isValidating, mutate } = offers;
  const groups = data.map(({ backend, pick, models, error }) => ({
    backend,
    error,
    picks: [...(pick ? [{ backend: pick }] : []), ...models.map((model) => ({ backend: pick, model }))] as ModelPick[],
  }));
  const isListed = [{}, ...groups.flatMap(({ picks }) => picks)].some((pick) => spelled(pick) === spelled(value));
  return (
    <span className="model-picker">
      <select
        aria-label={label}
        title={label}
        value={spelled(value)}
        onChange={({ target }) => onChange(JSON.parse(target.value))}
      >
        {!isListed && (
          <option value={spelled(value)}>{unlisted ?? [value.backend, value.model].filter(Boolean).join('/')}</option>
        )}
        <option value="{}">Configured default</option>
        {groups.map(({ backend, picks, error }) => (
          <optgroup key={backend} label={error ? `${backend} (no list of models)` : backend}>
            {picks.map((pick) => (
              <option key={spelled(pick)} value={spelled(pick)}>
                {pick.model ?? `Default of ${backend}`}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
      <Button
        look="quiet"
        icon={isValidating ? 'spinner' : 'refresh'}
        aria-label="Refresh models"
        onClick={() => mutate()}
      />
    </span>
  );
}

/** A named task's model. The choice is stored at once, so it holds in every tab and after a restart. */
export function TaskModel({ view: { id, folder, models } }: { view: RunView }): ReactNode {
  const task = api.tasks[':id'];
  const offers = useQuery(['models', folder], () => task.models.$get({ param: { id } }), { once: true });
  const { run, error } = useAction();
  const [first, ...others] = models;
  const offer = offers.data?.find(({ backend }) => backend === first?.backend);
  const value = { backend: offer ? offer.pick : first?.backend, model: others.length > 0 ? '' : first?.model };
  return (
    <>
      <ModelPicker
        label="Model for the next reply"
        offers={offers}
        value={value}
        unlisted={models
          .map(({ backend, model }) => (backend === 'scripted' ? `scripted/${folderName(model)}` : model))
          .join(', ')}
        onChange={(json) => run(() => resultOf(task.model.$put({ param: { id }, json })))}
      />
      <Problem error={error} />
    </>
  );
}
