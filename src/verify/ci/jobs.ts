// Reads the jobs of GitHub Actions and GitLab CI into one shape. Only what is written out is kept: a value that
// comes from a secret, or from anything else that only the CI service knows, is dropped.
import { posix } from 'node:path';
import { parse } from 'yaml';
import { pick, type Table, tableOf } from '../toolchains/rust/manifest.ts';

export type Variables = Record<string, string>;

export interface Step {
  /** Shell text. An expression that could not be filled in is left as `$UNKNOWN`. */
  script: string;
  folder: string;
  env: Variables;
}

export interface Job {
  file: string;
  name: string;
  steps: Step[];
  /** The actions that it uses, without their versions, and their inputs. */
  actions: { name: string; inputs: Variables }[];
  /** The images of its services, such as `postgres:16`. */
  services: string[];
}

const UNKNOWN = '$UNKNOWN';
const EXPRESSION = /\$\{\{\s*(.*?)\s*\}\}/gs;
const OTHER_SYSTEM = /windows|macos|darwin|msvc|mingw/i;
/** A workflow that only these start says how to publish, or to tend the issues, and not how to test. */
const TESTING_EVENT = /^(push|pull_request|pull_request_target|merge_group|workflow_call)$/;

/** Actions that only run a command which their inputs spell out. */
const WRAPPED_COMMANDS = new Map<string, (inputs: Variables) => string | undefined>([
  ['actions-rs/cargo', ({ command, args = '' }) => command && `cargo ${command} ${args}`],
  ['gradle/gradle-build-action', (inputs) => inputs.arguments && `./gradlew ${inputs.arguments}`],
]);

const listOf = (value: unknown): unknown[] => [value ?? []].flat(3);
const isScalar = (value: unknown): boolean => ['string', 'number', 'boolean'].includes(typeof value);

/** A file that is not valid YAML states nothing. Its CI service will say what is wrong with it. */
function read(text: string): Table {
  try {
    return tableOf(parse(text, { merge: true, logLevel: 'error', uniqueKeys: false, schema: 'failsafe' }));
  } catch {
    return {};
  }
}

/** `files` holds the workflow, and the repository's own actions. */
export function githubJobs(file: string, files: ReadonlyMap<string, string>): Job[] {
  const workflow = read(files.get(file) ?? '');
  if (!startsOnChanges(workflow.on)) return [];
  return Object.entries(tableOf(workflow.jobs)).flatMap(([name, value]): Job | [] => {
    const definition = tableOf(value);
    const context = { matrix: linuxRow(tableOf(tableOf(definition.strategy).matrix)), runner: { os: 'Linux' } };
    if (OTHER_SYSTEM.test(fill(listOf(definition['runs-on']).join(), context))) return [];
    const services = Object.values(tableOf(definition.services)).map((each) => tableOf(each).image ?? each);
    const job: Job = { file, name, steps: [], actions: [], services: services.map((each) => fill(each, context)) };
    const [folder = '.'] = [definition, workflow].flatMap(
      ({ defaults }) => tableOf(tableOf(defaults).run)['working-directory'] ?? [],
    );
    const outer = variablesOf(workflow.env, context);
    const env = { ...outer, ...variablesOf(definition.env, { ...context, env: outer }) };
    addSteps(job, definition.steps, { ...context, env }, folder, files);
    return job;
  });
}

function startsOnChanges(on: unknown): boolean {
  if (typeof on === 'string' || Array.isArray(on)) return listOf(on).some((event) => TESTING_EVENT.test(String(event)));
  const isForTags = (filter: Table): boolean => 'tags' in filter && !('branches' in filter);
  return Object.entries(tableOf(on)).some(
    ([event, filter]) => TESTING_EVENT.test(event) && !isForTags(tableOf(filter)),
  );
}

/** The first combination of a matrix that runs on Linux. */
function linuxRow({ include, exclude: _, ...axes }: Table): Table {
  const isLinux = (value: unknown): boolean => !OTHER_SYSTEM.test(JSON.stringify(value));
  const firsts = Object.entries(axes).map(([name, values]) => [
    name,
    listOf(values).find(isLinux) ?? listOf(values)[0],
  ]);
  return firsts.length > 0 ? Object.fromEntries(firsts) : tableOf(listOf(include).find(isLinux) ?? listOf(include)[0]);
}

function addSteps(job: Job, steps: unknown, context: Table, folder: unknown, files: ReadonlyMap<string, string>): void {
  for (const step of listOf(steps).map(tableOf)) {
    if (isSkipped(step.if, context)) continue;
    const env = { ...(context.env as Variables), ...variablesOf(step.env, context) };
    const inner = { ...context, env };
    if (step.run && !/^(pwsh|powershell|cmd|python)/.test(String(step.shell))) {
      const place = fill(step['working-directory'] ?? folder, inner);
      job.steps.push({ script: fill(step.run, inner), folder: posix.join(place, '.'), env });
    }
    if (typeof step.uses !== 'string') continue;
    const inputs = variablesOf(step.with, inner);
    job.actions.push({ name: step.uses.replace(/@.*/, ''), inputs });
    const wrapped = WRAPPED_COMMANDS.get(step.uses.replace(/@.*/, ''))?.(inputs);
    if (wrapped) job.steps.push({ script: wrapped, folder: '.', env });
    // Actions of the repository's own are followed one level deep.
    const path = ['yml', 'yaml']
      .map((end) => posix.join(String(step.uses), `action.${end}`))
      .find((at) => files.has(at));
    if (!path || context.inputs) continue;
    const action = read(files.get(path) ?? '');
    const defaults = Object.entries(tableOf(action.inputs)).map(([name, input]) => [name, tableOf(input).default]);
    const given = { ...inner, inputs: { ...Object.fromEntries(defaults), ...inputs } };
    addSteps(job, tableOf(action.runs).steps, given, '.', files);
  }
}

/** Only a plain comparison, and a condition that asks for another system or for a failure, are understood. */
function isSkipped(condition: unknown, context: Table): boolean {
  const text = String(condition ?? '').replace(EXPRESSION, '$1');
  const [, name = '', operator, wanted] = /^\s*([\w.-]+)\s*([=!]=)\s*'([^']*)'\s*$/.exec(text) ?? [];
  const value = lookUp(name, context);
  if (value !== undefined) return (value.toLowerCase() === wanted?.toLowerCase()) !== (operator === '==');
  return /^(false|failure\(\))$/.test(text) || (OTHER_SYSTEM.test(text) && !/!|linux|ubuntu/i.test(text));
}

function lookUp(name: string, context: Table): string | undefined {
  const value = name.split('.').reduce<unknown>((table, key) => pick(table, [key])[key], context);
  return isScalar(value) ? String(value) : undefined;
}

/** A key that the chosen row of the matrix lacks is empty, as it is on GitHub. */
const fill = (text: unknown, context: Table): string =>
  String(text).replace(
    EXPRESSION,
    (_, name: string) => lookUp(name, context) ?? (/^matrix\.[\w-]+$/.test(name) ? '' : UNKNOWN),
  );

function variablesOf(table: unknown, context: Table): Variables {
  const written = Object.entries(tableOf(table)).filter(([, value]) => isScalar(value));
  const filled = written.map(([name, value]) => [name, fill(value, context)] as const);
  return Object.fromEntries(filled.filter(([, value]) => !value.includes('$')));
}

export function gitlabJobs(file: string, text: string): Job[] {
  const pipeline = read(text);
  return Object.entries(pipeline).flatMap(([name, value]): Job | [] => {
    const parents = listOf(tableOf(value).extends).map((parent) => tableOf(pipeline[String(parent)]));
    const layers = [pipeline, tableOf(pipeline.default), ...parents, tableOf(value)];
    const job: Table = Object.assign({}, ...layers);
    if (name.startsWith('.') || !job.script) return [];
    const env: Variables = Object.assign({}, ...layers.map(({ variables }) => variablesOf(variables, {})));
    const script = listOf([job.before_script ?? [], job.script]).join('\n');
    const services = listOf(job.services).map((each) => String(tableOf(each).name ?? each));
    return { file, name, steps: [{ script, folder: '.', env }], actions: [], services };
  });
}
