// The roles that an agent file may name. A browser may import this file.

/** `plays` is the role's name in a journal. */
export const AGENT_ROLES = {
  chat: { label: 'Chat', plays: 'assistant' },
  explorer: { label: 'Explorer', plays: 'explorer' },
  interviewer: { label: 'Interviewer', plays: 'interviewer' },
  planner: { label: 'Planner', plays: 'planner' },
  test_author: { label: 'Test author', plays: 'test-author' },
  test_runner: { label: 'Check finder', plays: 'check-finder' },
  implementer: { label: 'Implementer', plays: 'implementer' },
  refactorer: { label: 'Refactorer', plays: 'refactorer' },
  reviewer: { label: 'Code reviewer', plays: 'reviewer' },
  security_reviewer: { label: 'Security reviewer', plays: 'security-reviewer' },
  documentation_reviewer: { label: 'Documentation reviewer', plays: 'documentation-reviewer' },
  walkthrough: { label: 'Walkthrough guide', plays: 'guide' },
} as const;

export type AgentRole = keyof typeof AGENT_ROLES;

export const ROLE_NAMES = Object.keys(AGENT_ROLES) as AgentRole[];

export const agentRoleOf = (plays: string): AgentRole | undefined =>
  ROLE_NAMES.find((role) => AGENT_ROLES[role].plays === plays);

/** The agent that a role has where none is assigned. */
export const defaultAgentOf = (role: AgentRole): string => `default-${role.replaceAll('_', '-')}`;

export const AVATARS = ['robot', 'lambda', 'fox', 'owl', 'crab', 'shield'] as const;

export type Avatar = (typeof AVATARS)[number];

interface Described {
  id: string;
  name: string;
  role: AgentRole;
  languages: string[];
  expertise: string[];
}

/** Whether each word of a search is in an agent's name, role, languages or expertise. */
export function answersSearch({ id, name, role, languages, expertise }: Described, search: string): boolean {
  const text = [id, name, AGENT_ROLES[role].label, ...languages, ...expertise].join(' ').toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

interface Located {
  id: string;
  repository?: string | undefined;
}

/** Whether this very definition plays its role in a project. Another repository, or Belay, may have one of the same id. */
export const isInUse = (
  casting: readonly { id: string; agent?: Located | undefined; problem?: string }[],
  agent: Located,
): boolean =>
  casting.some((each) => each.id === agent.id && !each.problem && each.agent?.repository === agent.repository);
