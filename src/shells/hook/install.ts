import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { loadConfig } from '../../config/config.ts';
import { nearestWith, projectFolder } from '../../config/folders.ts';
import { type Host, openHost, surroundings } from '../../config/host.ts';
import { type Agent, agentNamed, type Moment, projectFileOf, userFileOf } from '../../config/stop-hook/agents.ts';
import { installHooks, uninstallHooks } from '../../config/stop-hook/install.ts';
import { foundOnPath, reportOnHooks } from '../../config/stop-hook/report.ts';
import { orWarn } from '../../config/warning.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { settingsWithoutModel } from '../../execution/settings.ts';
import { isWithin } from '../../sandbox/paths.ts';
import { EXIT } from '../../stdio/exit.ts';
import type { Flags } from '../../stdio/flags.ts';
import { interruptibly } from '../../stdio/interruption.ts';
import { note, stderr, stdout, toned } from '../../stdio/screen.ts';
import { describeAdvice } from '../../verify/advice/config.ts';
import type { Receipt } from '../../verify/receipt.ts';
import { counted, quoted } from '../../views/wording.ts';
import { requireSandbox } from '../../workspace/sandboxes.ts';
import { snapshotForReceipt, verifyTrees } from '../../workspace/working-tree.ts';

type HookFlags = Flags & { user?: boolean };

/** The agent's file, and the folder whose work it would judge from there. */
function placeFor(agent: Agent, { user, path }: HookFlags): { file: string; folder: string } {
  const named = projectFolder(path);
  const folder = nearestWith('.git', named) ?? named;
  return { folder, file: user ? userFileOf(agent, process.env) : projectFileOf(agent, path ? named : folder) };
}

const shown = (file: string): string => (isWithin(process.cwd(), file) ? relative('.', file) : file);

/** Plain `belay` where that is this program, so that a team can share the file. npx puts one on the PATH only for now. */
function programWords(): string[] {
  const [launcher, found] = [process.argv[1] as string, foundOnPath('belay', process.env)];
  const isLasting = found && !found.includes('/node_modules/') && realpathSync(found) === realpathSync(launcher);
  return isLasting ? ['belay'] : [process.execPath, launcher];
}

function commandFor({ places }: Host, agent: Agent, flags: HookFlags, moment: Moment): string {
  const each = (flag: string, values: readonly (string | undefined)[] = []): string[] =>
    values.flatMap((value) => (value ? [flag, value] : []));
  const terms = [
    ...each('--verify', flags.verify),
    ...each('--accept', flags.accept),
    ...each('--require', [flags.require]),
    ...each('--sandbox', [flags.sandbox]),
    ...(flags.proof === false ? ['--no-proof'] : []),
  ];
  const words = [
    ...[...programWords(), 'hook', moment, agent.name],
    ...(moment === 'reload' ? [] : terms),
    ...each('--state-dir', [flags.stateDir && places.state]),
    ...each('--config', [flags.config && places.configFile]),
  ];
  // Agents take some exit codes for a block, and 1 for a warning. A Belay that cannot even start must not block.
  return `${words.map(quoted).join(' ')} || exit 1`;
}

export async function install(flags: HookFlags, word: string): Promise<number> {
  const agent = agentNamed(word);
  const { file, folder } = placeFor(agent, flags);
  const host = await openHost(flags);
  const changed = await installHooks(host.places, agent, file, (moment) => commandFor(host, agent, flags, moment));
  const screen = flags.json ? stderr : stdout;
  screen.print(`Belay is ${changed ? 'now' : 'already'} the stop hook of ${agent.title}, in ${shown(file)}.`);
  orWarn(note, () => reportOnHooks(agent, folder, host.env));

  const isInProject = !flags.user || nearestWith('.git', folder) !== undefined;
  const { receipt, problem } = isInProject ? await tryReceipt(host, flags, folder) : {};
  if (receipt && !problem) screen.print(describe(receipt));
  if (problem) screen.print(toned('warn', `This project gets no receipt yet, so no work will be verified. ${problem}`));
  screen.print(toned('strong', 'Next: '), agent.trustStep);
  if (flags.json) stdout.json({ agent: agent.name, file, changed, receipt, problem, next: agent.trustStep });
  return EXIT.done;
}

/** Runs the checks as the hook will, which also fills the cache of dependencies and of this tree's results. */
function tryReceipt(host: Host, flags: Flags, folder: string): Promise<{ receipt?: Receipt; problem?: string }> {
  return interruptibly(async (signal) => {
    const { verify, secretFiles, ...settings } = settingsWithoutModel(flags, loadConfig(host.places, folder, note));
    const tree = await snapshotForReceipt(host, folder, secretFiles);
    const sandbox = await requireSandbox(host, settings.sandbox);
    const onProgress = (text: string): void => stderr.print(toned('faint', text));
    const trees = { base: tree, candidate: tree };
    const receipt = await verifyTrees(host, { folder, ...trees, sandbox, settings: verify, signal, onProgress })
      .catch((error: unknown) => Promise.reject(signal.aborted ? new UserError('Its checks were interrupted.') : error))
      .finally(() => sandbox.close?.());
    if (receipt.verdict !== 'unchecked') return { receipt };
    return { receipt, problem: `${receipt.reason}\n${describeAdvice(receipt.advice)}`.trim() };
  }).catch((error: unknown) => (error instanceof UserError ? { problem: messageOf(error) } : Promise.reject(error)));
}

function describe({ verdict, checks, tests }: Receipt): string {
  const count = (outcome: string): number => tests.filter(({ candidate }) => candidate === outcome).length;
  const commands = checks.map(({ command }) => `\`${command}\``).join(', ');
  const tally = tests.length > 0 ? ` (${counted(count('passed') + count('failed'), 'test')})` : '';
  const failing = count('failed') > 0 ? counted(count('failed'), 'test') : 'a check';
  const standing = verdict === 'red' ? `Already failing, and not held against an agent: ${failing}.` : 'All pass.';
  return `This project gets a receipt from ${commands}${tally}. ${standing}`;
}

export async function uninstall(flags: HookFlags, word: string): Promise<number> {
  const agent = agentNamed(word);
  const { file } = placeFor(agent, flags);
  const changed = await uninstallHooks(surroundings(flags).places, agent, file);
  if (flags.json) stdout.json({ agent: agent.name, file, changed });
  else if (changed) stdout.print(`Removed Belay's hooks from ${shown(file)}. A session that is under way keeps them.`);
  else
    stdout.print(
      `${shown(file)} has no hook of Belay's.${flags.user ? '' : " --user removes one from the user's settings."}`,
    );
  return EXIT.done;
}
