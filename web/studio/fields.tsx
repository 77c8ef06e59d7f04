// Controls that each stand for one field of the draft.
import { createContext, type ReactNode, use } from 'react';
import { Checkbox, Input, Select, TextArea } from '../ui/form.tsx';
import type { Draft } from './draft.ts';

export const Edited = createContext<Draft | undefined>(undefined);

export const useEdited = (): Draft => use(Edited) as Draft;

interface Bound {
  path: string;
  label: string;
  hint?: string | undefined;
}

function useField({ path, ...shown }: Bound) {
  const { get, set, problems } = useEdited();
  const onChange = (value: unknown): void => set(path, value);
  return { ...shown, name: path, value: String(get(path) ?? ''), problem: problems.get(path), onChange };
}

export const Line = (bound: Bound): ReactNode => <Input {...useField(bound)} spellCheck={false} />;

export const Prose = (bound: Bound): ReactNode => <TextArea {...useField(bound)} />;

export function Amount({ step, optional, ...bound }: Bound & { step?: number; optional?: boolean }): ReactNode {
  const { onChange, ...field } = useField(bound);
  const empty = optional ? undefined : '';
  return <Input {...field} type="number" step={step} onChange={(text) => onChange(text ? Number(text) : empty)} />;
}

export function Choice({ among, ...bound }: Bound & { among: readonly string[] }): ReactNode {
  return (
    <Select {...useField(bound)}>
      {among.map((each) => (
        <option key={each}>{each}</option>
      ))}
    </Select>
  );
}

export function Toggle(bound: Bound): ReactNode {
  const { label, hint, name, value, onChange } = useField(bound);
  return <Checkbox label={label} hint={hint} name={name} checked={value === 'true'} onChange={onChange} />;
}

/** For a problem that belongs to no one control. */
export function ProblemAt({ path }: { path: string }): ReactNode {
  const problem = useEdited().problems.get(path);
  return (
    problem && (
      <p className="small toned" data-tone="bad" role="alert">
        {problem}
      </p>
    )
  );
}
