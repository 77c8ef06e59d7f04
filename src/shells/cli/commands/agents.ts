import { assignAgent, castingIn } from '../../../agent/guidance/assignments.ts';
import { agentsRepository, chooseRepository } from '../../../agent/guidance/catalogue.ts';
import { AGENT_ROLES, type AgentRole, answersSearch, isInUse } from '../../../config/agent-roles.ts';
import { openHost } from '../../../config/host.ts';
import { createWorkshop } from '../../../runs/workshops.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout, toned } from '../../../stdio/screen.ts';
import { catalogueOf, findAgent } from '../../../workflows/workshop/catalogue.ts';
import { openCheckout } from '../checkout.ts';
import { follow } from '../follow.ts';

export async function list(flags: Flags & { role?: AgentRole }, words: string[]): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const { agents, problems } = catalogueOf(host);
  const casting = castingIn(host, folder);
  const found = agents
    .filter((agent) => agent.role === (flags.role ?? agent.role) && answersSearch(agent, words.join(' ')))
    .map((agent) => ({ ...agent, assigned: isInUse(casting, agent) }));
  for (const problem of [...problems, ...casting.flatMap(({ problem }) => problem ?? [])]) note(problem);
  const width = Math.max(...found.map(({ id }) => id.length));
  if (flags.json) stdout.json(found);
  else {
    for (const { id, name, role, languages, assigned } of found) {
      stdout.print(
        `${assigned ? '*' : ' '} ${id.padEnd(width)}  ${role.padEnd(22)}  ${name}  `,
        toned('faint', languages.join(', ')),
      );
    }
  }
  return EXIT.done;
}

export async function show(flags: Flags, id: string): Promise<number> {
  const agent = findAgent(await openHost(flags), id);
  const { name, role, languages, expertise, instructions } = agent;
  const facts = [AGENT_ROLES[role].label, ...languages, ...expertise].join(', ');
  if (flags.json) stdout.json(agent);
  else stdout.print(toned('strong', name), '\n', toned('faint', facts), `\n\n${instructions}`);
  return EXIT.done;
}

export async function use(flags: Flags, id: string): Promise<number> {
  const { host, folder } = await openCheckout(flags);
  const agent = findAgent(host, id);
  await assignAgent(host, folder, agent);
  if (flags.json) stdout.json({ id: agent.id, role: agent.role });
  else
    stdout.print(`New tasks in ${folder} get ${agent.name} as their ${AGENT_ROLES[agent.role].label.toLowerCase()}.`);
  return EXIT.done;
}

export async function repo(flags: Flags, path: string | undefined): Promise<number> {
  const host = await openHost(flags);
  if (path !== undefined) await chooseRepository(host, path);
  const repository = agentsRepository(host);
  if (flags.json) stdout.json({ repository });
  else stdout.print(repository ?? 'No repository is chosen, so there are only the bundled agents.');
  return EXIT.done;
}

export async function edit(flags: Flags, id: string | undefined, words: string[]): Promise<number> {
  const host = await openHost(flags);
  const wish = { text: words.join(' '), agent: id === undefined ? undefined : findAgent(host, id) };
  return follow(host, flags, await createWorkshop(host, wish, { flags, note }));
}

export const add = (flags: Flags, words: string[]): Promise<number> => edit(flags, undefined, words);
