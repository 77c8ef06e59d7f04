// What must hold of a project's checks before a role writes anything.
import { fenced } from '../../core/fence.ts';
import { fill } from '../../core/template.ts';
import { checkBaseline } from '../../verify/baseline.ts';
import { repairBrief } from '../../verify/explain.ts';
import { survey } from '../../verify/survey.ts';
import failed from '../prompts/phased/checks-failed.md?raw';
import { asConfig, type Proposal, proposalIn, withProposal } from '../task/proposed-checks.ts';
import { type Brief, provision } from '../task/steps.ts';
import { verify } from '../task/verification.ts';
import { paragraphs } from './documents.ts';
import type { ProposedChecks } from './results.ts';
import { checkFinder } from './roles.ts';
import { ask, keepReceipt, type PhasedTask } from './task.ts';
import { type Prompt, resultOf, turn } from './turn.ts';

/** Installs what the checks need and describes them, once. Where none are found, the person is offered some. */
export async function prepare(task: PhasedTask): Promise<Brief> {
  if (task.brief) return task.brief;
  const hasChecks = await task.live.run.step('detect', async () => {
    const { checks, problem } = await survey(await task.project.verifier(), task.base);
    return checks.length > 0 || problem !== undefined;
  });
  if (!hasChecks) await agreeOnChecks(task);
  task.brief = await provision(task);
  return task.brief;
}

async function agreeOnChecks(task: PhasedTask): Promise<void> {
  for (let prompt: Prompt = {}; ; ) {
    const { finish } = await turn(task, 'propose-checks', checkFinder, prompt);
    const proposal = proposalIn(resultOf<ProposedChecks>(finish));
    const { commands = [], ...needs } = proposal;
    const isEmpty = commands.length === 0;
    const { choice, text } = await ask(task, 'checks', {
      title: isEmpty ? 'This project has no checks.' : 'No checks were detected. Run these commands as its checks?',
      detail: paragraphs(
        ...commands.map((command) => fenced(command, 'sh')),
        Object.keys(needs).length > 0 && asConfig(needs),
      ),
      choices: isEmpty ? ['revise', 'skip'] : undefined,
    });
    if (choice === 'skip') {
      task.progress.unchecked = true;
      return;
    }
    if (choice === 'revise') prompt = { said: text };
    else {
      const { problem } = await adopt(task, proposal);
      if (!problem) return;
      prompt = { brief: () => fill(failed, { problem }) };
    }
  }
}

/** Makes commands the task's checks, if they can run. */
function adopt({ live, project, base }: PhasedTask, proposal: Proposal): Promise<{ problem?: string | undefined }> {
  return live.run.step('adopt-checks', async () => {
    const verify = withProposal(live.settings.verify, proposal);
    const { problem } = await checkBaseline({ ...(await project.verifier()), settings: verify }, base);
    if (!problem) await live.run.journal.append({ type: 'configured', settings: { ...live.settings, verify } });
    return { problem };
  });
}

/** Work that has no failing tests to guide it starts from green. False if the person leaves it at that. */
export async function hasBaseline(task: PhasedTask): Promise<boolean> {
  const { progress, failing } = task;
  const isUnderWay = progress.commits.some(({ phase }) => phase !== 'tests');
  if (progress.unchecked || failing.length > 0 || isUnderWay) return true;
  for (let tree = task.landed; ; ) {
    const { receipt } = await verify(task, tree);
    if (receipt.verdict === 'green') {
      keepReceipt(task, receipt);
      return true;
    }
    const title = 'The existing checks do not pass, so they cannot guard a change.';
    const detail = paragraphs('Mend that in the worktree, or write failing tests first.', fenced(repairBrief(receipt)));
    if ((await ask(task, 'baseline', { title, detail, receipt })).choice === 'other') return false;
    tree = await task.live.run.step('baseline', () => task.project.checkpoint(task.base));
  }
}
