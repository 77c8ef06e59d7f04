import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { readText } from './text-file.ts';

/** Reads a JSON file that must exist. See `parseJsonc`. */
export function readJsonc<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  const text = readText(path);
  if (text === undefined) throw new UsageError(`There is no file ${path}.`);
  return parseJsonc(text, path, schema);
}

/**
 * Parses JSON as people write it: with comments and trailing commas, and with the schema's keys and choices in any
 * letter case. A file with nothing in it is an empty object.
 */
export function parseJsonc<Schema extends z.ZodType>(text: string, path: string, schema: Schema): z.output<Schema> {
  const fail = (offset: number, problem: string): never => {
    throw new UsageError(`${path}, line ${text.slice(0, offset).split(/\r\n?|\n/).length}: ${problem}.`);
  };
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    for (const { error, offset } of errors) fail(offset, `not valid JSON (${inWords(printParseErrorCode(error))})`);
    value = tree ? conform(tree, schema, fail) : {};
  } catch (error) {
    throw error instanceof RangeError ? new UsageError(`${path} is nested too deeply.`) : error;
  }

  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `  ${path.join('.') || 'top level'}: ${message}`);
  throw new UsageError([`${path} has settings that Belay cannot use:`, ...problems].join('\n'));
}

const inWords = (name: string): string => name.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase();

export const fold = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');

/** The name as the schema spells it, if it has one like it. */
const spelling = (name: string, names: string[]): string => names.find((known) => fold(known) === fold(name)) ?? name;

type Fail = (offset: number, problem: string) => never;

function conform(node: Node, schema: z.core.$ZodType | undefined, fail: Fail): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return conform(node, schema.unwrap(), fail);
  }
  if (schema instanceof z.ZodCatch) return conform(node, schema.unwrap(), fail);
  // Its `unwrap` would build the schema anew each time.
  if (schema instanceof z.ZodLazy) return conform(node, schema._zod.innerType, fail);
  if (schema instanceof z.ZodPipe) return conform(node, schema.in, fail);
  if (schema instanceof z.ZodUnion) {
    const option = schema.options
      .map((each) => (each instanceof z.ZodLazy ? each._zod.innerType : each))
      .find((each) => each._zod.def.type === node.type);
    return conform(node, option, fail);
  }
  if (schema instanceof z.ZodEnum && node.type === 'string') return spelling(node.value, schema.options.map(String));
  if (node.type === 'array') {
    const element = schema instanceof z.ZodArray ? schema.element : undefined;
    return node.children?.map((child) => conform(child, element, fail));
  }
  if (node.type !== 'object') return getNodeValue(node);

  const shape: z.core.$ZodShape = schema instanceof z.ZodObject ? schema.shape : {};
  const fields = new Map<string, unknown>();
  for (const property of node.children ?? []) {
    const [keyNode, valueNode] = property.children as [Node, Node];
    const key = spelling(keyNode.value, Object.keys(shape));
    if (fields.has(key)) fail(keyNode.offset, `"${key}" is set twice; keep one`);
    fields.set(key, conform(valueNode, schema instanceof z.ZodRecord ? schema.valueType : shape[key], fail));
  }
  return Object.fromEntries(fields);
}
