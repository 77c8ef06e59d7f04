import { basename, join } from 'node:path';
import { PROJECT_CONFIG } from '../../config/config.ts';
import { type Host, type HostFlags, openHost, surroundings } from '../../config/host.ts';
import { CUSTOM_TOOLS } from '../../config/supplied.ts';
import { readText } from '../../config/text-file.ts';
import { codeOf, messageOf, UsageError, UserError } from '../../core/errors.ts';
import { redactor } from '../../core/secrets.ts';
import { realPathOf } from '../../sandbox/paths.ts';
import { loadCustomTools } from '../../tools/custom/load.ts';
import { importHooks } from './claude-code.ts';
import type { Conversion } from './conversion.ts';
import { devHarnessConfig, devHarnessVariables } from './dev-harness.ts';
import { lambdaHarnessConfig } from './lambda-harness.ts';
import { type Merged, mergeCustomTools, mergeSettings, mergeVariables } from './merge.ts';
import { readSession } from './session-file.ts';
import { importSession } from './sessions.ts';
import { isSession, type Kind, kindOf, projectOf, UNCONVERTED } from './sources.ts';
import { tinyharnessProject, tinyharnessSettings } from './tinyharness.ts';

export interface Report extends Merged {
  path: string;
  kind?: Kind | 'TinyHarness session';
  /** The file that took its settings or tools. */
  into?: string;
  /** Whether that is a project's, and so has to be trusted. */
  needsTrust?: boolean;
  /** Why it could not be imported. */
  error?: string;
}

type Converter = (text: string, path: string) => Conversion;

const CONVERTERS: Record<Exclude<Kind, 'TinyHarness custom tools' | 'Claude Code settings'>, Converter> = {
  'TinyHarness settings': tinyharnessSettings,
  'TinyHarness project config': tinyharnessProject,
  'dev-harness config': devHarnessConfig,
  'dev-harness variables': devHarnessVariables,
  'lambda-harness config': lambdaHarnessConfig,
};

/** Only reads these files. One that is broken is reported, and the others are imported all the same. */
export async function importFiles(paths: readonly string[], flags: HostFlags): Promise<Report[]> {
  const reports: Report[] = [];
  const secrets: string[] = [];
  for (const path of paths.filter((each) => !isSession(each))) {
    reports.push(await reporting(path, (report) => importSettings(report, flags, secrets)));
  }

  const sessions = paths.filter(isSession);
  if (sessions.length === 0) return reports;
  const opened = await openHost(flags);
  const redactTheirs = redactor(secrets);
  const host: Host = { ...opened, redact: (text) => redactTheirs(opened.redact(text)) };
  for (const path of oldestFirst(sessions)) {
    const report = await reporting(path, (outcome) => importSession(host, readSession(path), outcome));
    reports.push({ ...report, kind: 'TinyHarness session' });
  }
  return reports;
}

async function reporting(path: string, work: (report: Report) => Promise<void>): Promise<Report> {
  const report: Report = { path, carried: [], present: [], left: [] };
  await work(report).catch((error: unknown) => {
    if (!(error instanceof UserError) && !codeOf(error)) throw error;
    report.error = messageOf(error);
  });
  return report;
}

/** So that `--continue` finds the one that was used last. Each is read again in its turn, since they can be large. */
function oldestFirst(paths: string[]): string[] {
  const timeOf = (path: string): number => {
    try {
      return readSession(path).meta.updated_at;
    } catch {
      return 0; // Its import will say why.
    }
  };
  return paths
    .map((path) => ({ path, time: timeOf(path) }))
    .sort((a, b) => a.time - b.time)
    .map(({ path }) => path);
}

async function importSettings(report: Report, flags: HostFlags, secrets: string[]): Promise<void> {
  const { path } = report;
  if (Object.hasOwn(UNCONVERTED, basename(path))) {
    report.left.push(UNCONVERTED[basename(path)] as string);
    return;
  }
  const { places, env } = surroundings(flags);
  const text = readText(path) ?? '';
  const kind = kindOf(path, text);
  const project = projectOf(path);
  const [own, shared] =
    kind === 'TinyHarness custom tools'
      ? [join(places.configFolder, CUSTOM_TOOLS), `.belay/${CUSTOM_TOOLS}`]
      : [places.configFile, PROJECT_CONFIG];
  const dotEnv = join(places.configFolder, '.env');
  const into = project ? inside(project, shared) : own;
  Object.assign(report, { kind, into: kind === 'dev-harness variables' ? dotEnv : into, needsTrust: Boolean(project) });

  if (kind === 'Claude Code settings') return importHooks(into, { path, text }, report);
  if (kind === 'TinyHarness custom tools') {
    await mergeCustomTools(into, { path, text }, report);
    loadCustomTools([{ path, text }], (warning) => report.left.push(warning));
    return;
  }
  const { settings, variables, left } = CONVERTERS[kind](text, path);
  const named = variables.flatMap((group) => Object.entries(group));
  secrets.push(...named.filter(([name]) => /KEY|TOKEN|SECRET/.test(name)).map(([, value]) => String(value ?? '')));
  await mergeSettings(into, settings, report);
  await mergeVariables(dotEnv, variables, env, report);
  report.left.push(...left);
}

/** A repository's link must not lead its settings into a file that needs no trust. */
function inside(project: string, name: string): string {
  const path = join(project, name);
  if (realPathOf(path) === path) return path;
  throw new UsageError(`${path} is a link, or lies in one, so nothing was written there.`);
}
