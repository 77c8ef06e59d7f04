// Any command that the config describes: a prompt or a JSON request in, one reply out.
import type { CommandSettings } from '../../config/model-settings.ts';
import { UsageError } from '../../core/errors.ts';
import type { Listing } from '../catalogue.ts';
import { claudeModels, INITIALIZE } from './claude.ts';
import { type AgentCli, type End, type Invocation, type Job, OWN_MODEL, objectIn } from './cli.ts';
import { codexModels } from './codex.ts';
import { listedModels } from './cursor.ts';

const TIMEOUT_SECONDS = 600;

type Format = NonNullable<CommandSettings['modelsFormat']>;

const CATALOGUES: Record<Format, { read(output: string): Listing[]; input?: string }> = {
  json: { read: jsonModels },
  lines: { read: listedModels },
  claude: { read: claudeModels, input: INITIALIZE },
  codex: { read: codexModels },
};

export function commandCli(settings: CommandSettings): AgentCli {
  const { command, probe, modelsCommand } = settings;
  const [program = ''] = command;
  const { read, input } = CATALOGUES[settings.modelsFormat ?? 'json'];
  const own = (argv: string[]): string[] => filled(argv, { executable: program });
  return {
    program,
    hosts: settings.allowedHosts ?? [],
    paths: settings.readPaths ?? [],
    timeout: TIMEOUT_SECONDS,
    variableFor: ({ source }) => settings.apiKeyEnv ?? (source === '--api-key' ? 'API_KEY' : source),
    probe: probe && { argv: own(probe), rejects: settings.probeRejectPatterns ?? [] },
    catalogue: modelsCommand && { ask: () => ({ argv: own(modelsCommand), input }), read },
    start: (job) => start(settings, job),
    output: { whole: (output) => endOf(output, settings.responseFields ?? []) },
  };
}

/** A slot counts only as a whole argument, so no value is ever read as part of something else. */
const filled = (argv: string[], values: Record<string, string>): string[] =>
  argv.map((argument) => Object.entries(values).find(([name]) => argument === `{${name}}`)?.[1] ?? argument);

function start({ command, inputFormat, modelArgs = [], effortArgs = [] }: CommandSettings, job: Job): Invocation {
  const { route, role, prompt, access, schema, repair } = job;
  const model = route.model === OWN_MODEL ? undefined : route.model;
  const effort = route.think;
  const argv = [...command, ...(model ? modelArgs : []), ...(effort ? effortArgs : [])];
  if (argv.includes('{model}') ? !model : model && inputFormat !== 'json') {
    const problem = model ? `has no way to be told its model. Add "modelArgs"` : 'needs a model. Set its "model"';
    throw new UsageError(`The ${route.backend} command ${problem} in the config.`);
  }
  const retry = repair && { validation_error: repair.error, previous_response: repair.previous };
  const context = { access, response_repair: retry };
  const request = { version: 1, role, model: model ?? null, prompt, schema: schema ?? null, context, effort };
  return {
    argv: filled(argv, { model: model ?? '', role, effort: effort ?? '', schema: JSON.stringify(schema ?? {}) }),
    input: inputFormat === 'json' ? `${JSON.stringify(request)}\n` : prompt,
  };
}

function endOf(output: string, fields: string[]): End {
  const envelope = objectIn(output) ?? {};
  const value = fields.map((field) => envelope[field]).find((each) => each !== undefined && each !== null);
  const answer = typeof value === 'string' ? value : value === undefined ? output.trim() : JSON.stringify(value);
  if (envelope.is_error || String(envelope.subtype).startsWith('error')) return { kind: 'end', failure: answer };
  if (fields.length > 0 && value === undefined) {
    return { kind: 'end', failure: `its reply is no JSON object with ${fields.join(' or ')}: ${answer}` };
  }
  return answer ? { kind: 'end', answer } : { kind: 'end', failure: 'it printed no reply' };
}

/** From a list of ids or of objects with one, which may be under `models`. */
function jsonModels(output: string): Listing[] {
  const list = objectIn(output)?.models ?? objectIn(`{"models":${output}}`)?.models;
  const names: unknown[] = Array.isArray(list) ? list.map((model) => model?.id ?? model?.name ?? model) : [];
  return names.filter((name) => typeof name === 'string').map((name) => ({ name }));
}
