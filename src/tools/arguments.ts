import * as z from 'zod';
import { messageOf, ToolError } from '../core/errors.ts';
import { DEEPEST_ARGUMENTS, isTooDeep } from '../core/nesting.ts';
import type { JsonSchema as Schema, Shape } from './tool.ts';

const BOUNDS = ['minimum', 'exclusiveMinimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];

/** A schema as the model is told of it. Bounds cost tokens on every request, and validation states them anyway. */
export function jsonSchemaOf(parameters: Shape): Schema {
  if (!(parameters instanceof z.ZodObject)) return parameters.json;
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, {
    io: 'input',
    override({ jsonSchema }) {
      for (const bound of BOUNDS) delete jsonSchema[bound];
    },
  });
  return schema;
}

/** What other harnesses, and so the models trained on them, call our parameters. Written as `fold` leaves them. */
const ALIASES: Record<string, string[]> = {
  path: ['filepath', 'file', 'filename', 'targetfile', 'directory', 'dir', 'dirpath', 'folder'],
  content: ['contents', 'text', 'filetext', 'filecontent'],
  old_str: ['oldstring', 'oldtext', 'old', 'search', 'find'],
  new_str: ['newstring', 'newtext', 'new', 'replace', 'replacement'],
  command: ['cmd', 'script'],
  cwd: ['workdir', 'workingdirectory', 'directory', 'dir'],
  pattern: ['query', 'regex', 'glob'],
  include: ['glob', 'filepattern'],
  offset: ['startline'],
  reason: ['message', 'explanation'],
  approved: ['approve'],
  detail: ['details', 'description'],
};

export const fold = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');

/** The fields under the schema's own names. An alias never displaces a field that is given by its name. */
function renamed(fields: [string, unknown][], names: string[]): [string, unknown][] {
  const missing = new Set(names.filter((name) => !fields.some(([given]) => given === name)));
  return fields.map(([given, field]) => {
    const name = [...missing].find((each) => fold(each) === fold(given) || ALIASES[each]?.includes(fold(given)));
    if (!name || names.includes(given)) return [given, field];
    missing.delete(name);
    return [name, field];
  });
}

export function parseArguments(json: string, parameters: Shape, schema: Schema): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(json.trim() || '{}');
  } catch (error) {
    throw invalid(`they are not JSON (${messageOf(error)})`, schema);
  }
  if (isTooDeep(value)) throw invalid(`they are nested more than ${DEEPEST_ARGUMENTS} deep`, schema);
  const validator = parameters instanceof z.ZodObject ? parameters : parameters.validator();
  const result = validator.safeParse(loosen(value ?? {}, schema), { jitless: true });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`);
  throw invalid(problems.join('; '), schema);
}

function invalid(problem: string, { properties = {}, required = [] }: Schema): ToolError {
  const names = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name} (optional)`));
  return new ToolError(`Invalid arguments: ${problem}. Call again with a JSON object of: ${names.join(', ')}.`);
}

/** Forgives what small models do: an alias, null for absent, a value written as a string, another letter case. */
function loosen(given: unknown, schema: unknown): unknown {
  const { type, enum: choices, items, properties } = (schema ?? {}) as Schema;
  if (typeof given === 'string' && choices) {
    return choices.find((choice) => String(choice).toLowerCase() === given.trim().toLowerCase()) ?? given;
  }
  const isQuoted = typeof given === 'string' && type && !mayBe('string', schema);
  const value = isQuoted ? unquote(given, type === 'boolean') : given;
  if (Array.isArray(value)) return value.map((item) => loosen(item, items));
  if (typeof value !== 'object' || value === null || !properties) return value;
  const fields = Object.entries(value).filter(([name, field]) => field !== null || mayBe('null', properties[name]));
  return Object.fromEntries(
    renamed(fields, Object.keys(properties)).map(([name, field]) => [name, loosen(field, properties[name])]),
  );
}

function mayBe(wanted: 'string' | 'null', schema: unknown): boolean {
  const { type, anyOf = [] } = (schema ?? {}) as Schema;
  return [type].flat().includes(wanted) || anyOf.some((option) => mayBe(wanted, option));
}

function unquote(text: string, anyCase: boolean): unknown {
  try {
    const value: unknown = JSON.parse(anyCase ? text.toLowerCase() : text);
    return isTooDeep(value) ? text : value;
  } catch {
    return text;
  }
}
