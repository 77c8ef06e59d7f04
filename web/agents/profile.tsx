import type { ReactNode } from 'react';
import { AGENT_ROLES } from '../../src/views/agents.ts';
import type { Agent } from '../../src/views/types.ts';
import { Portrait } from './portrait.tsx';
import './agents.css';

export function Identity({ agent, children }: { agent: Agent; children?: ReactNode }): ReactNode {
  const { id, avatar, name, role, languages } = agent;
  const facts = [AGENT_ROLES[role].label, languages.join(', ') || 'Any language'].filter((fact) => fact !== name);
  return (
    <div className="row identity">
      <Portrait id={id} avatar={avatar} />
      <div className="grow">
        <h3>{children ?? name}</h3>
        <p className="small muted">{facts.join(' · ')}</p>
      </div>
    </div>
  );
}

/** All of a definition. */
export const Profile = ({ agent }: { agent: Agent }): ReactNode => (
  <>
    <Identity agent={agent} />
    <div className="stack-tight">
      <h4>Expertise</h4>
      <p>{agent.expertise.join(' · ')}</p>
    </div>
    <div className="stack-tight">
      <h4>Instructions</h4>
      <p className="as-typed">{agent.instructions}</p>
    </div>
  </>
);
