// Posts one finding as an inline comment. It never approves a pull request or asks for changes to it.
import { clip } from '../../core/clip.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { fenced } from '../../core/fence.ts';
import { hashOf } from '../../core/hash.ts';
import { openGitHub, ownerAndRepo } from '../../services/github/client.ts';
import type { Finding } from '../../tools/verdict.ts';
import { placeOf } from '../task/verdicts.ts';
import type { Pull } from './input.ts';
import { patchesOf, sideShowing } from './patches.ts';
import type { NumberedFinding } from './report.ts';
import { type ReviewTask, record } from './task.ts';

/** GitHub takes 65,536 characters. */
const TEXT_LIMIT = 30_000;

/** A refusal is kept with the finding, which can then be posted again. */
export function post(task: ReviewTask, pull: Pull, finding: NumberedFinding): Promise<void> {
  return record(task, 'post', async () => {
    try {
      return { finding: finding.id, url: await comment(task, pull, finding) };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { finding: finding.id, refusal: error.message };
    }
  });
}

/** Gives the side of the pull request's own diff that shows a finding's line, if either does. */
export async function sidesIn(
  { live, input }: ReviewTask,
  pull: Pull,
): Promise<(finding: Finding) => ReturnType<typeof sideShowing>> {
  const patches = await patchesOf(
    { ...input, against: { ref: 'its base', commit: pull.mergeBase } },
    live.host.redact,
  ).catch((error) => {
    // A diff that is empty, or too large to read, shows no line.
    if (!(error instanceof UsageError)) throw error;
    return [];
  });
  return ({ path, line = 0 }) => {
    const patch = patches.find((each) => each.path === path);
    return patch && sideShowing(patch, line);
  };
}

async function comment(task: ReviewTask, pull: Pull, finding: NumberedFinding): Promise<string> {
  const { live, input } = task;
  const { path = '', line = 0, title, detail } = finding;
  const head = input.base.commit;
  const side = (await sidesIn(task, pull))(finding);
  if (!side)
    throw new UserError(`${placeOf(finding)} is not in the pull request's diff, so GitHub takes no comment there.`);

  const github = await openGitHub(live.host, { signal: live.run.signal });
  const route = { ...ownerAndRepo(pull.repository), pull_number: pull.number };
  // The marker is made from the finding and not from the run, so that a fresh attempt or an imported copy finds it too.
  const marker = `<!-- belay-finding:${hashOf(JSON.stringify([head, path, line, title, detail])).slice(0, 16)} -->`;
  const comments = await github.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', {
    ...route,
    per_page: 100,
  });
  const earlier = comments.find(({ body }) => body.includes(marker));
  if (earlier) return earlier.html_url;

  const { data: now } = await github.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', route);
  if (now.head.sha !== head) {
    throw new UserError(
      `The pull request has moved from ${head.slice(0, 10)} to ${now.head.sha.slice(0, 10)} since this review. ` +
        'Nothing was posted. Review it again.',
    );
  }
  const posted = { ...route, commit_id: head, path, line, side, body: `${bodyOf(finding)}\n\n${marker}` };
  return (await github.request('POST /repos/{owner}/{repo}/pulls/{pull_number}/comments', posted)).data.html_url;
}

/** A model's words go in a code block, where they can mention nobody and load no image. GitHub wraps no line there. */
function bodyOf({ severity, reviewer, title, detail }: NumberedFinding): string {
  const text = clip(`${title}\n\n${detail}`.trim(), TEXT_LIMIT);
  const wrapped = text.replace(/(.{70,}?) (?=\S)/g, '$1\n');
  return `**${severity}**, from Belay's ${reviewer} reviewer\n\n${fenced(wrapped, 'text')}`;
}
