// Two tools that stand for many. The list of tools then never changes, so a provider's prompt cache holds.
import * as z from 'zod';
import { ToolError } from '../core/errors.ts';
import { jsonSchemaOf, parseArguments } from './arguments.ts';
import type { OutsideTool } from './outside.ts';
import { type Tool, tool } from './tool.ts';

const MOST_SCHEMAS = 5;
const LONGEST_SUMMARY = 100;

interface Catalogue {
  /** The two are named `PREFIX_find` and `PREFIX_call`. */
  prefix: string;
  /** What there is to find. */
  about: string;
  known(): OutsideTool[];
  /** The servers that may yet add to it. */
  starting?: ReadonlySet<string>;
}

export function onDemand({ prefix, about, known, starting = new Set() }: Catalogue): OutsideTool[] {
  const find = tool({
    description: `Find the parameters of ${about}. No query lists all.`,
    parameters: z.object({ query: z.string().optional() }),
    execute: ({ query = '' }) => ({
      text: describe(known(), query),
      note: starting.size > 0 ? `Still starting: ${[...starting].join(', ')}.` : undefined,
    }),
  });

  /** The tool that is meant, and its arguments after the same validation as a direct call's. */
  function meant(name: string, given: object = {}): [Tool, Record<string, unknown>] {
    const found = known().find((each) => each.name === name)?.tool;
    if (!found) throw new ToolError(`There is no tool named "${name}". Use ${prefix}_find to get its exact name.`);
    return [found, parseArguments(JSON.stringify(given), found.parameters, jsonSchemaOf(found.parameters))];
  }

  const call = tool({
    description: `Call a tool that ${prefix}_find gave.`,
    parameters: z.object({ name: z.string(), arguments: z.looseObject({}).optional() }),
    meant: ({ name, arguments: given }) => meant(name, given),
    execute({ name, arguments: given }, context, execution) {
      const [found, args] = meant(name, given);
      return found.execute(args, context, execution);
    },
  });

  return [
    { name: `${prefix}_find`, tool: find, access: 'change' },
    { name: `${prefix}_call`, tool: call, access: 'change' },
  ];
}

/** The best matches in full, or else every tool in a line. */
function describe(tools: OutsideTool[], query: string): string {
  const exact = tools.filter(({ name }) => name === query.trim());
  const words = query.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
  const hits = (text: string): number => words.filter((word) => text.toLowerCase().includes(word)).length;
  const ranked = tools
    .map((each) => ({ ...each, score: 3 * hits(each.name) + hits(each.tool.description) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const best = exact.length > 0 ? exact : ranked.slice(0, MOST_SCHEMAS);
  if (best.length > 0) {
    return best
      .map(({ name, tool }) => `${name}: ${tool.description}\n${JSON.stringify(jsonSchemaOf(tool.parameters))}`)
      .join('\n\n');
  }
  const summary = (text: string): string => text.trim().replace(/\s+/g, ' ').slice(0, LONGEST_SUMMARY);
  return tools.map(({ name, tool }) => `${name}: ${summary(tool.description)}`).join('\n') || 'There are no tools.';
}
