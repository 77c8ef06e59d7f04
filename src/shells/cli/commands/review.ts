import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { openHost } from '../../../config/host.ts';
import { UsageError } from '../../../core/errors.ts';
import { newSettings } from '../../../execution/settings.ts';
import { checkoutRoot } from '../../../git/revision.ts';
import { enqueue } from '../../../runs/create.ts';
import { checkBackends } from '../../../runs/launch.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { pickAtTerminal } from '../../../stdio/pick.ts';
import { note, stderr, toned } from '../../../stdio/screen.ts';
import type { ReviewInput } from '../../../workflows/review/input.ts';
import { REVIEWERS, type Reviewer } from '../../../workflows/review/report.ts';
import { pinTarget } from '../../../workflows/review/target.ts';
import { follow } from '../follow.ts';

interface ReviewFlags extends Flags {
  base?: string;
  reviewers?: string;
  focus?: string;
  links?: boolean;
  keepOpen?: boolean;
}

export async function review(flags: ReviewFlags, given: string): Promise<number> {
  const reviewers = reviewersIn(flags.reviewers ?? 'code');
  const folder = await checkoutRoot(projectFolder(flags.path));
  if (!folder)
    throw new UsageError(`${projectFolder(flags.path)} is not in a git checkout, so it has no commits to review.`);
  const host = await openHost(flags);
  const target = await pinTarget(host, folder, given, flags.base);
  const config = loadConfig(host.places, folder, note);
  const settings = await newSettings(['review'], { flags, config, env: host.env, note, pick: pickAtTerminal() });
  if (!flags.skipHealthCheck) await checkBackends(host, settings, note);

  const { focus: task = '', links = false, keepOpen = false } = flags;
  const input: ReviewInput = { folder, task, reviewers, links, keepOpen, ...target };
  const { base, against, pull } = target;
  const text = `Review ${pull ? `#${pull.number}: ${pull.title}` : base.ref}`;
  const id = await enqueue(host, { workflow: 'review', text, input, settings });
  const pinned = ({ ref, commit }: typeof base): string => `${ref} (${commit.slice(0, 10)})`;
  stderr.print(toned('strong', `Run ${id}`), ` reviews ${pinned(base)} against ${pinned(against)}`);
  return follow(host, flags, id);
}

function reviewersIn(list: string): Reviewer[] {
  const words = (list.toLowerCase().match(/[^\s,+]+/g) ?? ['']).map((word) => word.replace(/^docs$/, 'documentation'));
  const unknown = words.find((word) => word !== 'all' && !REVIEWERS.includes(word as Reviewer));
  if (unknown === undefined) return REVIEWERS.filter((name) => words.includes(name) || words.includes('all'));
  throw new UsageError(`There is no reviewer "${unknown}". Give --reviewers some of ${REVIEWERS.join(',')}, or all.`);
}
