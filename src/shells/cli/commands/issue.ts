import { repoIn } from '../../../config/delivery-settings.ts';
import { type Host, openHost } from '../../../config/host.ts';
import { messageOf, UsageError } from '../../../core/errors.ts';
import { findRun } from '../../../core/find.ts';
import { enqueue, enqueueOnce } from '../../../runs/create.ts';
import { consider, refuse, runFor } from '../../../runs/issues.ts';
import { usersConfig } from '../../../runs/launch.ts';
import { goesOnByItself } from '../../../runs/schedule.ts';
import { openGitHub } from '../../../services/github/client.ts';
import { getIssue, whyNotWanted } from '../../../services/github/issues.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note } from '../../../stdio/screen.ts';
import { follow, standBy } from '../follow.ts';
import { introduce, ticketSettings } from './run.ts';

/** Does for one issue what the daemon does for each. */
export async function issue(flags: Flags, typed: string): Promise<number> {
  const number = Number(/^#?(\d{1,9})$/.exec(typed.trim())?.[1]);
  if (!number) throw new UsageError(`"${typed}" is not an issue's number.`);
  if (!flags.repo) throw new UsageError('Name the repository with --repo OWNER/NAME.');
  const host = await openHost(flags);
  const config = usersConfig(host, note);
  const repo = repoIn(config, flags.repo);
  const source = { host, repo, github: await openGitHub(host) };
  const name = `${repo.name}#${number}`;

  const found = await getIssue(source.github, { repository: repo.name, number });
  const unwanted = whyNotWanted(found, repo.label);
  if (unwanted) throw new UsageError(`${name} ${unwanted}, so Belay does not take it.`);
  const intake = await consider(source, found, flags.force);
  if (intake.kind === 'stored') return takeUp(host, flags, intake.id);
  if (intake.kind === 'ran-elsewhere') {
    throw new UsageError(
      `${name} has had a run since it was labelled, as its status comment says. --force starts another.`,
    );
  }
  if (intake.kind === 'refused') {
    await refuse(source, found, intake).catch((error: unknown) => note(messageOf(error)));
    throw new UsageError(`${name} is refused. ${intake.reason}`);
  }

  const run = runFor(intake, await ticketSettings(host, flags, { ...config, verify: repo.verify }));
  const isFirst = !intake.isRepeat && (await enqueueOnce(host, intake.id, run));
  if (!isFirst && !flags.force) return takeUp(host, flags, intake.id);
  const id = isFirst ? intake.id : await enqueue(host, run);
  if (flags.queue) return standBy(host, flags, id);
  introduce(id, name, run.settings);
  return follow(host, flags, id);
}

/** Goes on with the issue's run if that was only queued or cut short, and otherwise shows it. */
async function takeUp(host: Host, flags: Flags, id: string): Promise<number> {
  const { status } = await findRun(host.store, id);
  if (!flags.queue && goesOnByItself(status)) return follow(host, flags, id);
  note(`The issue has had run ${id} since it was labelled. --force starts another.`);
  return standBy(host, flags, id);
}
