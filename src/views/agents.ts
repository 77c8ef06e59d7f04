// The roles that an agent can play, for the web app.
export { AGENT_ROLES, answersSearch, isInUse, ROLE_NAMES } from '../config/agent-roles.ts';
