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

/** `list` is the id of a list of suggestions. */
export const Line = ({ list, ...bound }: Bound & { list?: string }): ReactNode => (
  <Input {...useField(bound)} list={list} spellCheck={false} />
);

export const Prose = (bound: Bound): ReactNode => <TextArea {...useField(bound)} />;

/** Given a number, React leaves alone any text that means the same, such as the `0.0` on the way to `0.02`. */
export function Amount({ step, optional, ...bound }: Bound & { step?: number; optional?: boolean }): ReactNode {
  const { onChange, value, ...field } = useField(bound);
  const empty = optional ? undefined : '';
  return (
    <Input
      {...field}
      type="number"
      step={step}
      value={value && Number(value)}
      onChange={(text) => onChange(text ? Number(text) : empty)}
    />
  );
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
