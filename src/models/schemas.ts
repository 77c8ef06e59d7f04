// A provider refuses a whole request over one tool whose schema it cannot read, though MCP allows that schema.
import type { ToolSpec } from '../core/tool-result.ts';

interface Schema {
  properties?: Record<string, unknown>;
  required?: string[];
  [keyword: string]: unknown;
}

const REFUSED_AT_TOP = ['anyOf', 'oneOf', 'allOf', 'enum', 'const', 'not', '$ref'];
/** A schema may refer to itself, so only this many of its parts are read. */
const MOST_PARTS = 500;

/** Every request of a conversation has the same tools. */
const plainTools = new WeakMap<ToolSpec, ToolSpec>();

/** A tool with a schema that every provider takes. The tool itself still checks a call against its own. */
export function withPlainSchema(tool: ToolSpec): ToolSpec {
  const known = plainTools.get(tool);
  if (known) return known;
  const merged = withoutAlternatives(tool);
  const plain = { ...merged, parameters: withoutBooleans(merged.parameters) };
  plainTools.set(tool, plain);
  return plain;
}

/** Ollama cannot read `true` or `false` as the schema of a property or an alternative, nor as the value of `required`. */
function withoutBooleans(part: unknown): Schema {
  if (!part || typeof part !== 'object') return {};
  const { properties, anyOf, required } = part as Schema;
  const plain: Schema = { ...part };
  if (!Array.isArray(required)) delete plain.required;
  if (Array.isArray(anyOf)) plain.anyOf = anyOf.filter(Boolean).map(withoutBooleans);
  if (properties) {
    const allowed = Object.entries(properties).filter(([, schema]) => schema);
    plain.properties = Object.fromEntries(allowed.map(([name, schema]) => [name, withoutBooleans(schema)]));
  }
  return plain;
}

/** Anthropic and OpenAI take no alternatives at a schema's top, so it becomes one object with all their properties. */
function withoutAlternatives(tool: ToolSpec): ToolSpec {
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
