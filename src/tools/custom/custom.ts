import type { CustomTool } from '../../config/custom-tools.ts';
import { ToolError } from '../../core/errors.ts';
import { givenSchema } from '../given-schema.ts';
import { run } from '../run.ts';
import type { GivenSchema, JsonSchema, Tool } from '../tool.ts';
import { parseTemplate } from './template.ts';

const DEFAULT_SECONDS = 30;

/** A tool that runs the user's command line as `run` would. Throws `UsageError` where that line cannot be used. */
export function customTool(definition: CustomTool): Tool<GivenSchema> {
  const { name, description, category, parameters, command, cwd, timeout_secs } = definition;
  const names = Object.keys(parameters.properties);
  const template = parseTemplate(command, names);
  const variableOf = (parameter: string): string => `belay_${names.indexOf(parameter)}`;
  // One word if it is set, and none if it is not.
  const line = template.fill((parameter) => `\${${variableOf(parameter)}+"$${variableOf(parameter)}"}`);

  /** Only those that the tool declares, so that the model names no variable. */
  function valuesOf(args: Record<string, unknown>): Map<string, string> {
    const given = Object.entries(args).filter(([parameter, value]) => names.includes(parameter) && value !== null);
    const values = given.map(
      ([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)] as const,
    );
    for (const [parameter, value] of values) {
      if (value.includes('\0')) throw new ToolError(`${parameter} cannot hold a NUL character.`);
      const subscript = value.search(/\w\[/);
      if (template.calculates && subscript >= 0 && /[$`]/.test(value.slice(subscript))) {
        throw new ToolError(
          `${parameter} cannot hold $ or \` after a bracket, since this tool's shell might run that.`,
        );
      }
    }
    return new Map(values);
  }

  return {
    description,
    parameters: givenSchema(parameters as JsonSchema),
    effect(args) {
      const values = valuesOf(args);
      const shown = template.fill((parameter) => quoted(values.get(parameter)));
      const detail = [shown, ...[...values].map(([parameter, value]) => `  ${parameter}: ${value}`)].join('\n');
      return { kind: 'custom', line: shown, readOnly: category === 'readonly', title: `Run ${name}`, detail };
    },
    execute(args, context, execution) {
      const env = { ...context.env };
      for (const [parameter, value] of valuesOf(args)) {
        for (const variable of [variableOf(parameter), ...variablesFor(parameter)]) env[variable] = value;
      }
      const call = { command: line, cwd: cwd ?? undefined, timeout: timeout_secs ?? DEFAULT_SECONDS };
      return run.execute(call, { ...context, env }, execution);
    },
  };
}

/** `TH_NAME`, and the name itself unless programs might take it for a setting, as they would `PATH`. */
function variablesFor(parameter: string): string[] {
  const isPlain = /^[a-z][a-z\d_]*$/.test(parameter) && !/_proxy$|^(belay|npm)_/.test(parameter);
  return [`TH_${parameter.toUpperCase().replace(/\W/g, '_')}`, ...(isPlain ? [parameter] : [])];
}

const quoted = (value: string | undefined): string =>
  value === undefined || /^[\w./-]+$/.test(value) ? (value ?? '') : `'${value.replaceAll("'", "'\\''")}'`;
