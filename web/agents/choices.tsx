// Where agents come from, and which ones a project uses.
import { type ReactNode, useState } from 'react';
import { AGENT_ROLES, isInUse } from '../../src/views/agents.ts';
import type { Agent, ListedProject } from '../../src/views/types.ts';
import { api, resultOf, useAction } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Fold } from '../ui/fold.tsx';
import { Form, Input, Select } from '../ui/form.tsx';
import { Notice, Problem } from '../ui/surfaces.tsx';
import { folderName } from '../wording.ts';
import { assign, useCasting } from './catalogue.ts';

export function RepositoryChoice({ repository = '' }: { repository: string | undefined }): ReactNode {
  const [path, setPath] = useState(repository);
  const { run, busy, error } = useAction();
  return (
    <Form onSubmit={() => run(() => resultOf(api.agents.repository.$put({ json: { path } })))}>
      <Input
        label="Path of the agent repository"
        hint="A git checkout with agents/*.json, or one to put them in. Saving changes its working tree; you commit and share."
        spellCheck={false}
        value={path}
        onChange={setPath}
      />
      <Problem error={error} />
      <div className="row">
        <Button type="submit" disabled={busy}>
          Use this repository
        </Button>
      </div>
    </Form>
  );
}

export function Assignments({ project, agents }: { project: ListedProject; agents: Agent[] }): ReactNode {
  const casting = useCasting(project.id);
  const { run, error } = useAction();
  return (
    <>
      {casting.map(
        ({ role, problem }) =>
          problem && (
            <Notice key={role} tone="bad">
              {problem} No task can start until you choose another.
            </Notice>
          ),
      )}
      <Fold summary={`Agents for ${project.name}`}>
        <div className="stack">
          <p className="muted">New tasks keep a copy of these, in every shell. Tasks that exist stay as they are.</p>
          <div className="assignments">
            {casting.map(({ role, id, agent }) => {
              const fitting = agents.filter((each) => each.role === role);
              const used = fitting.find((each) => isInUse(casting, each));
              const origin = agent?.repository ? `from ${folderName(agent.repository)}` : 'bundled';
              return (
                <Select
                  key={role}
                  label={AGENT_ROLES[role].label}
                  value={used?.id ?? ''}
                  onChange={(next) => run(() => assign(project.id, next))}
                >
                  {!used && <option value="">{agent ? `${agent.name} (${origin})` : `${id} (unusable)`}</option>}
                  {fitting.map((each) => (
                    <option key={each.id} value={each.id}>
                      {each.name}
                    </option>
                  ))}
                </Select>
              );
            })}
          </div>
          <Problem error={error} />
        </div>
      </Fold>
    </>
  );
}
