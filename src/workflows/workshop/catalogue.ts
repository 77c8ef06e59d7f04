// The catalogue of agents as a person browses it.
import { existsSync } from 'node:fs';
import { agentsRepository, chosenRepository, SPECIALISTS } from '../../agent/guidance/catalogue.ts';
import { type Agent, agentFilesIn, agentFrom, readAgent } from '../../config/agent-files.ts';
import { AGENT_ROLES, type AgentRole, type Avatar, defaultAgentOf } from '../../config/agent-roles.ts';
import type { Host } from '../../config/host.ts';
import type { Role } from '../../core/backend.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import * as phased from '../phased/roles.ts';
import { REVIEW_ROLES } from '../review/reviewers.ts';
import { implementer, planner, reviewer, securityReviewer } from '../task/roles.ts';

/** A role's default agent is its built-in instructions, so it is shown here and never added to them. */
const BUILT_IN: Record<AgentRole, [Role, Avatar, ...expertise: string[]]> = {
  chat: [phased.assistant, 'robot', 'Questions', 'Explanations'],
  explorer: [phased.explorer, 'fox', 'Reading code', 'Options and trade-offs'],
  interviewer: [phased.interviewer, 'owl', 'Requirements', 'Acceptance criteria'],
  planner: [planner, 'fox', 'Short plans'],
  test_author: [phased.testAuthor, 'robot', 'Regression tests', 'Coverage'],
  test_runner: [phased.checkFinder, 'robot', 'Build and test commands'],
  implementer: [implementer, 'robot', 'Small, complete changes'],
  refactorer: [phased.refactorer, 'fox', 'Structure', 'Unchanged behaviour'],
  reviewer: [reviewer, 'owl', 'Correctness', 'Weakened tests'],
  security_reviewer: [securityReviewer, 'shield', 'Untrusted input', 'Secrets'],
  documentation_reviewer: [REVIEW_ROLES.documentation, 'owl', 'Accuracy', 'Clarity'],
  walkthrough: [phased.guide, 'owl', 'Questions on a finished change'],
};

const DEFAULTS = (Object.keys(BUILT_IN) as AgentRole[]).map((role) => {
  const [{ instructions }, avatar, ...expertise] = BUILT_IN[role];
  const name = AGENT_ROLES[role].label;
  return agentFrom(defaultAgentOf(role), { name, avatar, role, languages: [], expertise, instructions });
});

export interface Catalogue {
  repository: string | undefined;
  /** The repository's first. One of those takes the place of a bundled one with its id. */
  agents: Agent[];
  /** One for each file that cannot be used. */
  problems: string[];
}

export function catalogueOf(host: Host): Catalogue {
  const repository = agentsRepository(host);
  const problems: string[] = [];
  function attempt<T>(read: () => T[]): T[] {
    try {
      return read();
    } catch (error) {
      problems.push(messageOf(error));
      return [];
    }
  }
  if (repository && !existsSync(repository)) problems.push(`The agent repository ${repository} is not there.`);
  const read = repository
    ? attempt(() => [...agentFilesIn(repository)]).flatMap(([id, name]) =>
        attempt(() => [readAgent(repository, id, name) ?? []].flat()),
      )
    : [];
  const all = [...DEFAULTS, ...SPECIALISTS];
  const isChosen = repository === chosenRepository(host);
  const own = read.filter(({ id }) => isChosen || !all.some((agent) => agent.id === id));
  for (const { id } of read.filter((agent) => !own.includes(agent))) {
    problems.push(
      `agents/${id}.json takes a bundled agent's place only once you choose ${repository} as the repository.`,
    );
  }
  const bundled = all.filter(({ id }) => !own.some((agent) => agent.id === id));
  return { repository, agents: [...own, ...bundled], problems };
}

export function findAgent(host: Host, id: string): Agent {
  const { agents, repository } = catalogueOf(host);
  const found =
    agents.find((agent) => agent.id === id) ?? agents.find((agent) => agent.id.toLowerCase() === id.toLowerCase());
  // Reading a file that the catalogue left out says what is wrong with it.
  const agent = found ?? (repository && readAgent(repository, id));
  if (!agent) throw new UsageError(`There is no agent "${id}". See \`belay agents list\`.`);
  return agent;
}
