import { type ReactNode, useState } from 'react';
import { Link, useParams } from 'wouter';
import { AGENT_ROLES, answersSearch, isInUse, ROLE_NAMES } from '../../src/views/agents.ts';
import type { Agent } from '../../src/views/types.ts';
import { assign, useCasting, useCatalogue } from '../agents/catalogue.ts';
import { Assignments, RepositoryChoice } from '../agents/choices.tsx';
import { Identity, Profile } from '../agents/profile.tsx';
import { StartWorkshop } from '../agents/workshop.tsx';
import { useAction } from '../api.ts';
import { useTabProject } from '../project/project.tsx';
import { RunList, useRuns } from '../run/run-list.tsx';
import { Button, LinkButton } from '../ui/button.tsx';
import { Fold, useSome } from '../ui/fold.tsx';
import { Input, Select } from '../ui/form.tsx';
import { Badge, Card, Empty, Loading, Notice, Page, Problem } from '../ui/surfaces.tsx';
import { counted, folderName } from '../wording.ts';

const AGENTS_AT_FIRST = 60;

export function Agents(): ReactNode {
  const { data: catalogue, error } = useCatalogue();
  // Every action has the queries read again, and the assignments must follow the catalogue.
  const refresh = useAction();
  const project = useTabProject();
  const chats = useRuns({ workflow: 'workshop', limit: '1' }).data ?? [];
  const [isAdding, setAdding] = useState(false);
  const actions = (
    <>
      <Button
        look="quiet"
        icon="refresh"
        aria-label="Refresh the catalogue"
        onClick={() => refresh.run(async () => {})}
      />
      <Button look="primary" icon="plus" onClick={() => setAdding(true)}>
        Add agent
      </Button>
    </>
  );
  return (
    <Page title="Agents" lead="Expertise for each role. Tools, gates and checks stay with Belay." actions={actions}>
      {isAdding && <StartWorkshop onClose={() => setAdding(false)} />}
      {!catalogue && <Loading error={error} />}
      {catalogue && (
        <>
          <div className="stack-tight">
            {catalogue.problems.length > 0 && <Notice tone="warn">{catalogue.problems.join('\n')}</Notice>}
            {project && <Assignments project={project} agents={catalogue.agents} />}
            <Fold summary={`Agent repository: ${folderName(catalogue.repository ?? 'none yet')}`}>
              <RepositoryChoice repository={catalogue.repository} />
            </Fold>
            {chats.length > 0 && (
              <Fold summary={counted(chats.length, 'agent conversation')}>
                <RunList filter={{ workflow: 'workshop' }} />
              </Fold>
            )}
          </div>
          <Browser agents={catalogue.agents} />
        </>
      )}
    </Page>
  );
}

function Browser({ agents }: { agents: Agent[] }): ReactNode {
  const project = useTabProject();
  const casting = useCasting(project?.id);
  const [search, setSearch] = useState('');
  const [role, setRole] = useState('');
  const found = agents.filter((agent) => agent.role === (role || agent.role) && answersSearch(agent, search));
  const [shown, more] = useSome(found, AGENTS_AT_FIRST, 'agent');
  return (
    <div className="stack">
      <h2 className="unseen">Catalogue</h2>
      <div className="fields">
        <Input
          label="Search"
          type="search"
          placeholder="Name, language or expertise"
          value={search}
          onChange={setSearch}
        />
        <Select label="Role" value={role} onChange={setRole}>
          <option value="">Every role</option>
          {ROLE_NAMES.map((name) => (
            <option key={name} value={name}>
              {AGENT_ROLES[name].label}
            </option>
          ))}
        </Select>
      </div>
      <ul className="agent-grid">
        {shown.map((agent) => (
          <li key={agent.id} className="panel stack agent-tile">
            <Identity agent={agent}>
              <Link href={`/agents/${agent.id}`}>{agent.name}</Link>
            </Identity>
            <p className="small muted as-typed">{agent.expertise.slice(0, 4).join(' · ')}</p>
            <div className="row">
              <Badge>{agent.repository ? folderName(agent.repository) : 'Bundled'}</Badge>
              {isInUse(casting, agent) && <Badge tone="accent">In use</Badge>}
            </div>
          </li>
        ))}
      </ul>
      {more}
      {found.length === 0 && (
        <Empty icon="search" title="No agent matches">
          Add one: say what help you need, and the builder proposes the rest.
        </Empty>
      )}
    </div>
  );
}

export function AgentPage(): ReactNode {
  const { id } = useParams();
  const { data: catalogue, error: unread, isValidating } = useCatalogue();
  const project = useTabProject();
  const casting = useCasting(project?.id);
  const [isEditing, setEditing] = useState(false);
  const { run, busy, error } = useAction();
  const agent = catalogue?.agents.find((each) => each.id === id);
  const back = <LinkButton href="/agents">All agents</LinkButton>;
  if (!agent && (!catalogue || isValidating)) return <Loading error={unread} />;
  if (!agent) return <Page title="No such agent" lead="It is not in the chosen repository." actions={back} />;
  const isUsed = isInUse(casting, agent);
  return (
    <Page
      title={agent.name}
      lead={agent.repository ? `agents/${id}.json in ${agent.repository}` : 'Bundled with Belay'}
      actions={back}
    >
      {isEditing && <StartWorkshop agent={agent} onClose={() => setEditing(false)} />}
      <Card title="Definition" icon="people" actions={<Badge>Version {agent.version.slice(0, 8)}</Badge>}>
        <Profile agent={agent} />
        <Problem error={error} />
        <div className="row">
          {project && (
            <Button look="primary" disabled={busy || isUsed} onClick={() => run(() => assign(project.id, agent.id))}>
              {isUsed ? `In use in ${project.name}` : 'Use for this project'}
            </Button>
          )}
          <Button icon="pencil" onClick={() => setEditing(true)}>
            Edit
          </Button>
        </div>
      </Card>
    </Page>
  );
}
