// The controls of the list of all runs. The address holds them, so a reload, Back and a shared link keep the list.
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { useProjects } from '../project/project.tsx';
import { usePreference } from '../stored.ts';
import { Button } from '../ui/button.tsx';
import { Checkbox, Input, Select } from '../ui/form.tsx';
import { sentence } from '../wording.ts';
import { STATES } from './badges.tsx';
import type { RunFilter } from './run-list.tsx';

const ORDERS = { newest: 'Newest first', oldest: 'Oldest first', 'last-active': 'Last active first' };

/** The moment at which a day begins where the person is. A date that is still being typed gives none. */
function startOf(day: string | undefined, daysLater = 0): string | undefined {
  const date = new Date(/^[1-8]\d{3}-/.test(day ?? '') ? `${day}T00:00` : Number.NaN);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON() ?? undefined;
}

const oneOf = <Name extends string>(names: Record<Name, unknown>, given = ''): Name | undefined =>
  Object.hasOwn(names, given) ? (given as Name) : undefined;

export function useRunFilter(): { filter: RunFilter; isNarrowed: boolean } {
  const { search, state, folder, from, to, order } = Object.fromEntries(useSearchParams()[0]);
  const narrowing = {
    search,
    folder,
    state: oneOf(STATES, state),
    updatedSince: startOf(from),
    updatedBefore: startOf(to, 1),
  };
  return { filter: { ...narrowing, order: oneOf(ORDERS, order) }, isNarrowed: Object.values(narrowing).some(Boolean) };
}

export function RunFilters(): ReactNode {
  const [params, setParams] = useSearchParams();
  const { isNarrowed } = useRunFilter();
  const { data: projects = [] } = useProjects();
  const [wholeDates, setWholeDates] = usePreference('whole dates', '');
  function bound(name: string): { value: string; onChange(value: string): void } {
    const onChange = (value: string): void =>
      setParams(
        Object.entries({ ...Object.fromEntries(params), [name]: value }).filter(([, each]) => each),
        { replace: true },
      );
    return { value: params.get(name) ?? '', onChange };
  }
  const isShared = (name: string): boolean => projects.filter((each) => each.name === name).length > 1;
  return (
    <search className="run-filters">
      <Input
        label="Search runs"
        type="search"
        maxLength={1000}
        placeholder="Words of a title, a folder or an id"
        {...bound('search')}
      />
      <Select label="Order" {...bound('order')}>
        {Object.entries(ORDERS).map(([order, label]) => (
          <option key={order} value={order}>
            {label}
          </option>
        ))}
      </Select>
      <Select label="State" {...bound('state')}>
        <option value="">Any state</option>
        {Object.keys(STATES).map((state) => (
          <option key={state} value={state}>
            {sentence(state)}
          </option>
        ))}
      </Select>
      <Select label="Project" {...bound('folder')}>
        <option value="">Any folder</option>
        {projects.map(({ id, name, folder }) => (
          <option key={id} value={folder}>
            {isShared(name) ? folder : name}
          </option>
        ))}
      </Select>
      <Input label="Last active from" type="date" {...bound('from')} />
      <Input label="Last active until" type="date" {...bound('to')} />
      <div className="row">
        <Checkbox
          label="Show whole dates"
          checked={Boolean(wholeDates)}
          onChange={(isOn) => setWholeDates(isOn ? 'yes' : undefined)}
        />
        <span className="grow" />
        {isNarrowed && (
          <Button look="quiet" icon="close" onClick={() => setParams({}, { replace: true })}>
            Clear the filters
          </Button>
        )}
      </div>
    </search>
  );
}
