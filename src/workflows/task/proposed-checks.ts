// Where no test runs, a role that only reads proposes the config that would mend that. Step results are stored format.
import { join } from 'node:path';
import { consult } from '../../agent/consult.ts';
import { grantsIn, PROJECT_CONFIG, parseConfig, projectConfig } from '../../config/config.ts';
import { changeConfig } from '../../config/save-config.ts';
import { isTrusted, trust } from '../../config/trust.ts';
import type { VerifySettings } from '../../config/verify-settings.ts';
import { fenced } from '../../core/fence.ts';
import { fill } from '../../core/template.ts';
import { isDenied } from '../../tools/commands/denied.ts';
import { checkBaseline } from '../../verify/baseline.ts';
import { type ProposedChecks, RESULT_TOOLS } from '../phased/results.ts';
import { checkFinder } from '../phased/roles.ts';
import { resultOf } from '../phased/turn.ts';
import findPrompt from '../prompts/find-checks.md?raw';
import failedPrompt from '../prompts/phased/checks-failed.md?raw';
import { reading } from './guards.ts';
import { briefed, type Task } from './task.ts';

const MAX_PROPOSALS = 3;

/** None of these lends a command anything of the user's, so they can be tried before anyone has seen them. */
export type Proposal = Pick<VerifySettings, 'commands' | 'setup' | 'services' | 'env'>;

interface Attempt {
  problem?: string | undefined;
  testsRun?: number;
  /** The project's config file, where an approval can be saved there. */
  file?: string | undefined;
}

/** Leaves the task's settings mended, or else as they were. */
export async function offerChecks(task: Task): Promise<void> {
  const { run } = task.live;
  // These steps change only the settings, so a replay that is past them can leave them out.
  if (run.journal.finished('provision#1')) return;
  let attempt = await run.step('diagnose', () => attemptWith(task, {}));

  for (let made = 0; attempt.problem && made < MAX_PROPOSALS; made++) {
    const proposal = await propose(task, fill(made === 0 ? findPrompt : failedPrompt, { problem: attempt.problem }));
    if (Object.keys(proposal).length === 0) return;
    attempt = await run.step('try-checks', () => attemptWith(task, proposal));
    if (!attempt.problem && (await isApproved(task, proposal, attempt))) return adopt(task, proposal, attempt);
  }
}

export function proposalIn({ commands, setup, services, env }: Partial<ProposedChecks>): Proposal {
  return Object.fromEntries(Object.entries({ commands, setup, services, env }).filter(([, list]) => list?.length));
}

/** Its commands take the place of the others. All else is added. */
export function withProposal(settings: VerifySettings, { commands, setup, services, env }: Proposal): VerifySettings {
  return {
    ...settings,
    ...(commands && { commands }),
    ...(setup && { setup: joined(settings.setup, setup) }),
    ...(services && { services: joined(settings.services, services) }),
    ...(env && { env: joined(settings.env, env) }),
  };
}

/** Each item once, so that a step that is repeated after a crash adds nothing twice. */
const joined = <Item>(present: Item[] = [], added: Item[]): Item[] => [
  ...new Map([...present, ...added].map((item) => [JSON.stringify(item), item])).values(),
];

export const asConfig = (verify: Proposal): string => fenced(JSON.stringify({ verify }, null, 2), 'json');

async function propose(task: Task, prompt: string): Promise<Proposal> {
  const { live, project, base } = task;
  const finish = await live.run.step('propose-checks', async (key) => {
    const cast = { ...(await briefed(task, checkFinder)), tools: RESULT_TOOLS };
    const turn = { stage: 'plan', conversation: checkFinder.name } as const;
    const workspace = await project.files(base);
    return reading(task, turn, () =>
      consult(live, { ...turn, key, workspace, role: async () => cast, prompt: () => prompt }),
    );
  });
  return proposalIn(resultOf<ProposedChecks>(finish));
}

async function attemptWith(task: Task, proposal: Proposal): Promise<Attempt> {
  const { live, project, base } = task;
  const { commands = [], setup = [], services = [] } = proposal;
  const all = [...commands, ...setup, ...services.flatMap(({ command, ready }) => [command, ready])];
  const denied = all.find((command) => isDenied(command, live.settings.policy.deniedCommands));
  if (denied) return { problem: `The user does not allow \`${denied}\`.` };

  const settings = withProposal(live.settings.verify, proposal);
  const { problem, untested, testsRun, failing } = await checkBaseline(
    { ...(await project.verifier()), settings },
    base,
  );
  // A command that the user names may fail because of the task. One from a model must be seen to work.
  const unseen =
    all.length > 0 && testsRun === 0 && failing.length > 0 ? 'They fail, and no test was seen to run.' : undefined;
  return { problem: problem ?? untested ?? unseen, testsRun, file: configFileFor(task) };
}

/** Saving must neither trust what the user has not, nor lose their comments. */
function configFileFor({ live: { host }, input }: Task): string | undefined {
  if ('repository' in input || host.store.sharing) return undefined;
  const [path, present] = [join(input.folder, PROJECT_CONFIG), projectConfig(input.folder)];
  if (!present) return path;
  const wouldLoseComments = present.config.verify && /\/[/*]/.test(present.text);
  const isSafe = grantsIn(present).length === 0 || isTrusted(host.places, present);
  return present.path === path && isSafe && !wouldLoseComments ? path : undefined;
}

async function isApproved({ live }: Task, proposal: Proposal, { testsRun, file }: Attempt): Promise<boolean> {
  const detail = [
    asConfig(proposal),
    testsRun
      ? `Belay tried it, and the tests ran: ${testsRun} in all.`
      : 'Belay tried it, and it exits with 0. It names no tests.',
    file ? `It is then saved in ${file}, and trusted.` : 'It holds for this task. Put it in your config to keep it.',
  ].join('\n\n');
  const title = 'The model proposes this config for the checks. Use it?';
  return (await live.run.gate({ kind: 'config', title, detail, choices: ['approve', 'deny'] })).choice === 'approve';
}

function adopt(task: Task, proposal: Proposal, { file }: Attempt): Promise<void> {
  const { live, input } = task;
  return live.run.step('adopt-checks', async () => {
    const verify = withProposal(live.settings.verify, proposal);
    if (file && file === configFileFor(task)) {
      await changeConfig(file, (text) => ({
        verify: withProposal(parseConfig(text || '{}', file).verify ?? {}, proposal),
      }));
      const saved = projectConfig(input.folder);
      if (saved) trust(live.host.places, saved);
    }
    await live.run.journal.append({ type: 'configured', settings: { ...live.settings, verify } });
  });
}
