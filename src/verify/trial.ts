// A trial is one run of a tree's checks, in a fresh checkout.
import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { clip } from '../core/clip.ts';
import { hashOf } from '../core/hash.ts';
import type { Command } from '../core/sandbox.ts';
import { objectsMount } from '../git/disposable.ts';
import { isCached } from './cache.ts';
import { labelOf, SETUP } from './check-label.ts';
import { withCheckout } from './checkout.ts';
import { allOf, fetchDependencies, installDependencies } from './dependencies.ts';
import type { CheckOutcome } from './receipt.ts';
import { type Ending, portable, SetupError, type Site, shell, withFolder } from './site.ts';
import type { Source } from './source.ts';
import { circumstances, type Survey } from './survey.ts';
import { listenForTap } from './tap.ts';
import { hashOfLent, lentServices } from './toolchains/configured/lent.ts';
import { watchConfiguredReports } from './toolchains/configured/reports.ts';
import { startServices } from './toolchains/configured/services.ts';
import type { Check, Needs, Report, Test } from './toolchains/toolchain.ts';
import { TOOLCHAINS } from './toolchains/toolchains.ts';
import type { Verifier } from './verifier.ts';

/** Raise this when a cached trial would no longer be what a new one gives. */
const FORMAT = 5;
const MAX_DETAIL = 1500;
const MIN_TIME_LIMIT_MS = 60_000;

export interface CheckRun extends Omit<Check, 'shell'> {
  outcome: CheckOutcome;
  output?: string;
  /** Absent where only the exit code is known. */
  tests?: Test[];
  /** See `Report`. */
  plugins?: string[];
  /** How long it took. The first check's time includes making the checkout. */
  ms: number;
}

export type Trial = CheckRun[];

export interface TrialOptions extends Partial<Pick<Command, 'mounts' | 'limits'>> {
  /** In milliseconds. Default: `verify.timeout`. */
  timeLimitOf?(check: Check): number | undefined;
  /** Texts to put in place of files of the tree. Such a trial is not cached. */
  files?: ReadonlyMap<string, string>;
}

export const runOf = (trial: Trial, { name, package: folder }: Pick<Check, 'name' | 'package'>): CheckRun | undefined =>
  trial.find((run) => run.name === name && run.package === folder);

export const timeOf = (trial: Trial): number => trial.reduce((sum, { ms }) => sum + ms, 0);

/** A change that hangs a check should not hold its receipt for long. A check that broke off on the base gives no measure. */
export function timeLimitsFrom({ settings }: Verifier, base: Trial): TrialOptions {
  const ranThrough = ({ outcome, tests }: CheckRun): boolean =>
    outcome === 'passed' || (outcome === 'failed' && tests?.some((test) => test.outcome === 'passed') === true);
  return {
    timeLimitOf(check) {
      const before = runOf(base, check);
      return !settings.timeout && before && ranThrough(before)
        ? Math.max(10 * before.ms, MIN_TIME_LIMIT_MS)
        : undefined;
    },
  };
}

/** A trial of this tree from the cache, or else a new one. */
export async function recallTrial(
  verifier: Verifier,
  survey: Survey,
  label: string,
  options?: TrialOptions,
): Promise<Trial> {
  const file = await cacheFile(verifier, survey);
  return file && isCached(file) ? JSON.parse(readFileSync(file, 'utf8')) : runTrial(verifier, survey, label, options);
}

export async function runTrial(
  verifier: Verifier,
  survey: Survey,
  label: string,
  options: TrialOptions = {},
): Promise<Trial> {
  if (survey.checks.length === 0 && !survey.problem) return [];
  const file = options.files ? undefined : await cacheFile(verifier, survey);
  return withFolder(verifier, 'trial', async (root) => {
    const trial = await runChecks(verifier, survey, label, options);
    // The other outcomes may be the machine's fault, and mended by the next try.
    if (file && trial.every(({ outcome }) => outcome === 'passed' || outcome === 'failed')) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(join(root, 'trial.json'), JSON.stringify(trial), { flush: true });
      renameSync(join(root, 'trial.json'), file);
    }
    return trial;
  });
}

async function cacheFile(verifier: Verifier, { source, checks, parts }: Survey): Promise<string | undefined> {
  const lent = hashOfLent(verifier);
  if (!lent) return undefined;
  const { history } = verifier;
  const settings = {
    ...verifier.settings,
    require: undefined,
    proof: undefined,
    proofSeconds: undefined,
    turns: undefined,
  };
  const key = [FORMAT, source.tree, history, checks, settings, lent, await circumstances(verifier, parts)];
  return join(verifier.cache, 'trials', `${hashOf(JSON.stringify(key))}.json`);
}

async function runChecks(verifier: Verifier, survey: Survey, label: string, options: TrialOptions): Promise<Trial> {
  try {
    const { parts, entries } = await fetchDependencies(verifier, survey);
    let started = performance.now();
    return await withCheckout(verifier, survey.source.tree, entries, async (site) => {
      // No command has run here yet, so no link can lead these writes elsewhere.
      for (const [path, text] of options.files ?? []) {
        if (lstatSync(join(site.folder, path)).isFile()) writeFileSync(join(site.folder, path), text);
      }
      const needs = await installDependencies(site, parts);
      const trial: Trial = [];
      for (const check of survey.checks) {
        verifier.onProgress(`Running ${labelOf(check, '')} on ${label}`);
        const run = await withFolder(verifier, 'reports', (reports) =>
          runCheck(site, check, { needs, reports, source: survey.source, options, label }),
        );
        trial.push({ ...run, ms: Math.round(performance.now() - started) });
        started = performance.now();
      }
      return withReportsDemanded(trial, verifier.settings.reports);
    });
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return [{ ...SETUP, definition: [], outcome: 'not-started', output: error.message, ms: 0 }];
  }
}

interface Surroundings {
  needs: Needs;
  /** An empty folder for what the runners report. */
  reports: string;
  source: Source;
  options: TrialOptions;
  /** Which tree is being tried, in words. */
  label: string;
}

async function runCheck(
  site: Site,
  check: Check,
  { needs, reports, source, options, label }: Surroundings,
): Promise<Omit<CheckRun, 'ms'>> {
  const { shell: script = check.command, ...identity } = check;
  const listeners = TOOLCHAINS.flatMap(({ name, listen }) => listen?.(join(reports, name), site.folder, source) ?? []);
  listeners.push(listenForTap(source, check.package));
  const { settings, trees } = site.verifier;
  const lent = lentServices(site.verifier);
  const services = startServices(settings, join(reports, 'services'));
  const readConfigured = settings.reports && watchConfiguredReports(settings.reports, site.folder, source);
  const { env, mounts } = allOf([needs, ...listeners]);
  const log = site.verifier.openLog?.(`${labelOf(check, '')} on ${label}`);
  const ending = await shell(site, services.script + script, {
    cwd: check.package,
    // Line editors ignore keys in a dumb terminal, so tests of prompts would fail there.
    env: { TERM: 'xterm-256color', ...env },
    bin: allOf([...listeners, needs]).bin,
    mounts: [objectsMount(trees), ...mounts, ...lent.mounts, ...services.mounts, ...(options.mounts ?? [])],
    limits: options.limits,
    timeoutMs: options.timeLimitOf?.(check),
    ports: lent.ports,
    onText(text) {
      for (const listener of listeners) listener.onText?.(text);
      log?.write(text);
    },
  }).finally(() => log?.close());

  const all = (await Promise.all(listeners.map((listener) => listener.read()))).flatMap((report) => report ?? []);
  const configured = readConfigured ? readConfigured() : undefined;
  const direct = all.filter(({ isFallback }) => !isFallback);
  const detected = configured || direct.length > 0 ? direct : all;
  // The user's reports name the tests, but a runner that we heard start must still come to its end.
  const heard = configured ? [configured, ...detected.map((report) => ({ ...report, tests: [] }))] : detected;
  const outcome = outcomeOf(ending, heard);
  const plugins = all.flatMap((report) => report.plugins ?? []);
  const tidy = (test: Test): Test => ({
    ...test,
    path: test.path.map((name) => portable(name, site.folder)),
    detail: test.detail && clip(portable(test.detail, site.folder), MAX_DETAIL),
  });
  return {
    ...identity,
    outcome,
    ...(outcome !== 'passed' && { output: portable(ending.output, reports) }),
    ...(plugins.length > 0 && { plugins }),
    ...(heard.length > 0 && { tests: heard.flatMap(({ tests }) => tests.map(tidy)) }),
  };
}

/** Where the config names reports, passing without any proves nothing. */
function withReportsDemanded(trial: Trial, glob: string | undefined): Trial {
  if (!glob || trial.some(({ tests, outcome }) => tests || outcome !== 'passed')) return trial;
  const output = `No check wrote a report that matches \`verify.reports\` (${glob}).`;
  return trial.map((check) => ({ ...check, outcome: 'unfinished', output }));
}

function outcomeOf({ exit }: Ending, reports: readonly Report[]): CheckOutcome {
  if (exit.kind === 'timed-out') return 'timed-out';
  if (exit.code === 0) return reports.every(({ finished }) => finished) ? 'passed' : 'unfinished';
  return (exit.code === 126 || exit.code === 127) && reports.length === 0 ? 'not-started' : 'failed';
}
