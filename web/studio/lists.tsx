// A spec's tools and skills.
import type { ReactNode } from 'react';
import { RISKS, SKILL_SOURCES } from '../../src/views/spec.ts';
import type { SpecSkill, SpecTool } from '../../src/views/types.ts';
import { Button } from '../ui/button.tsx';
import { Card } from '../ui/surfaces.tsx';
import { numbered, sentence } from '../wording.ts';
import { Choice, Line, ProblemAt, Prose, Toggle, useEdited } from './fields.tsx';

interface ListProps {
  noun: 'tool' | 'skill';
  about: string;
  blank: SpecTool | SpecSkill;
  /** The controls that only this kind has, for the item at a path. */
  fields(at: string): ReactNode;
  toggles?(at: string): ReactNode;
}

function List({ noun, about, blank, fields, toggles }: ListProps): ReactNode {
  const { spec, set } = useEdited();
  const path = `${noun}s` as const;
  const items: (SpecTool | SpecSkill)[] = spec[path];
  const add = (
    <Button icon="plus" onClick={() => set(path, [...items, blank])}>
      Add a {noun}
    </Button>
  );
  return (
    <Card title={sentence(path)} icon={noun === 'tool' ? 'terminal' : 'book'} actions={add} flush>
      <ul className="rows spec-list">
        <li className="small muted">
          {about}
          <ProblemAt path={path} />
        </li>
        {numbered(items).map(([place, { name }]) => (
          <li key={place}>
            <fieldset className="stack" aria-label={`${sentence(noun)} ${place + 1}`}>
              {fields(`${path}.${place}`)}
              <div className="row">
                <Toggle path={`${path}.${place}.enabled`} label="Enabled" />
                {toggles?.(`${path}.${place}`)}
                <span className="grow" />
                <Button
                  look="quiet"
                  icon="trash"
                  aria-label={`Remove ${name || `this ${noun}`}`}
                  onClick={() => set(path, items.toSpliced(place, 1))}
                />
              </div>
            </fieldset>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export const Tools = (): ReactNode => (
  <List
    noun="tool"
    about="Built in: repository.read, patch.write, run, tests.run, web.fetch, web.search, artifact.write, blueprint.write, catalog.discover and context.audit. Name a custom tool as it is, and an MCP tool as server.tool."
    blank={{ name: '', description: '', risk: 'read', enabled: true, deferred: false }}
    fields={(at) => (
      <div className="spec-tool">
        <Line path={`${at}.name`} label="Name" list="tool-names" />
        <Choice path={`${at}.risk`} label="Risk" among={RISKS} />
        <Line path={`${at}.description`} label="Description" />
      </div>
    )}
    toggles={(at) => <Toggle path={`${at}.deferred`} label="Deferred" />}
  />
);

export const Skills = (): ReactNode => (
  <List
    noun="skill"
    about="An inline skill's description is its whole text. Any other must be installed under its name."
    blank={{ name: '', description: '', source: 'inline', enabled: true }}
    fields={(at) => (
      <>
        <div className="fields">
          <Line path={`${at}.name`} label="Name" />
          <Choice path={`${at}.source`} label="Source" among={SKILL_SOURCES} />
        </div>
        <Prose path={`${at}.description`} label="Description" />
      </>
    )}
  />
);
