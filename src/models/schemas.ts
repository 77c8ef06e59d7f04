// Anthropic and OpenAI refuse a whole request over one tool whose schema has alternatives at its top, as MCP allows.
import type { ToolSpec } from '../core/tool-result.ts';

interface Schema {
  properties?: Record<string, unknown>;
  required?: string[];
  [keyword: string]: unknown;
}

const REFUSED_AT_TOP = ['anyOf', 'oneOf', 'allOf', 'enum', 'const', 'not', '$ref'];
/** A schema may refer to itself, so only this many of its parts are read. */
const MOST_PARTS = 500;

/** A tool whose schema is one object with the properties of all its alternatives. The tool itself still checks a call. */
export function withPlainSchema(tool: ToolSpec): ToolSpec {
  const root = tool.parameters as Schema;
  if (!REFUSED_AT_TOP.some((keyword) => keyword in root)) return tool;
  const variants = new Map<string, Map<string, unknown>>();
  const choices: string[] = [];
  let parts = 0;

  /** Collects a part's properties, and gives the names that it requires in any case. */
  function read(part: unknown): string[] {
    if (!part || typeof part !== 'object' || parts++ > MOST_PARTS) return [];
    const { properties, required, allOf, anyOf, oneOf, $ref } = part as Schema;
    for (const [name, schema] of Object.entries(properties ?? {})) {
      variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(schema), schema));
    }
    const shared = [anyOf, oneOf].flatMap((alternatives) => {
      const needs = listOf(alternatives).map(read);
      const wordings = new Set(needs.map((names) => `(${names.join(', ')})`));
      if (wordings.size > 1) choices.push(`Give one of these sets of arguments: ${[...wordings].join(' or ')}.`);
      return needs[0]?.filter((name) => needs.every((names) => names.includes(name))) ?? [];
    });
    const inherited = [...listOf(allOf), referent(root, $ref)].flatMap(read);
    return [...new Set([...listOf(required).map(String), ...inherited, ...shared])];
  }

  const required = read(root);
  const properties = [...variants].map(([name, schemas]) => {
    const all = [...schemas.values()];
    return [name, all.length === 1 ? all[0] : { anyOf: all }];
  });
  const others = Object.entries(root).filter(([keyword]) => !REFUSED_AT_TOP.includes(keyword));
  return {
    ...tool,
    description: [tool.description, ...new Set(choices)].filter(Boolean).join('\n'),
    parameters: { ...Object.fromEntries(others), type: 'object', properties: Object.fromEntries(properties), required },
  };
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function referent(root: Schema, reference: unknown): unknown {
  if (typeof reference !== 'string' || !reference.startsWith('#/')) return undefined;
  const [, ...keys] = reference.split('/');
  return keys.reduce<unknown>((part, key) => (part as Schema | undefined)?.[key], root);
}
