// Which agent plays which role in a project.
import { type Agent, readAgent } from '../../config/agent-files.ts';
import { AGENT_ROLES, type AgentRole, defaultAgentOf, ROLE_NAMES } from '../../config/agent-roles.ts';
import type { Host } from '../../config/host.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { Pins } from '../../core/events.ts';
import { chosenRepository, SPECIALISTS } from './catalogue.ts';
import { shareVersion } from './memory.ts';
import { type Assignment, guidanceOf, reviseGuidance } from './record.ts';

export interface Casting {
  role: AgentRole;
  id: string;
  /** Absent for a role's built-in instructions alone, and where there is a `problem`. */
  agent?: Agent | undefined;
  /** Why no task can start until the assignment is changed. */
  problem?: string;
}

/** An assignment names its repository, so that a shell which was started with another still finds the agent. */
export function castingIn(host: Host, folder: string): Casting[] {
  const { agents } = guidanceOf(host, folder);
  const repository = chosenRepository(host);
  return ROLE_NAMES.map((role) => {
    const assigned = agents[role];
    const id = assigned?.id ?? defaultAgentOf(role);
    try {
      const agent = definitionOf(assigned ?? { id, repository });
      if (assigned && !agent) throw new UsageError(`It is no longer in ${assigned.repository ?? 'Belay'}.`);
      if (agent && agent.role !== role) throw new UsageError(`Its role is now ${agent.role}.`);
      return { role, id, agent };
    } catch (error) {
      return {
        role,
        id,
        problem: `The agent ${id} cannot be the ${AGENT_ROLES[role].label.toLowerCase()}. ${messageOf(error)}`,
      };
    }
  });
}

const definitionOf = ({ id, repository }: Assignment): Agent | undefined =>
  repository ? readAgent(repository, id) : SPECIALISTS.find((agent) => agent.id === id);

/** Gives an agent its role in a project, for tasks that start from now on. */
export const assignAgent = (host: Host, folder: string, { role, id, repository }: Agent): Promise<void> =>
  reviseGuidance(host, folder, ({ agents: { [role]: _, ...others } }) => ({
    agents: id === defaultAgentOf(role) ? others : { ...others, [role]: { id, repository } },
  }));

export async function currentPins(host: Host, folder: string): Promise<Pins> {
  const agents: Pins['agents'] = {};
  for (const { role, agent, problem } of castingIn(host, folder)) {
    if (problem) throw new UsageError(`${problem}\nChoose another under Agents, or with \`belay agents use ID\`.`);
    if (!agent) continue;
    const { repository: _local, ...portable } = agent;
    agents[role] = portable;
  }
  const { memory } = guidanceOf(host, folder);
  await shareVersion(host, memory);
  return { memory, agents };
}
