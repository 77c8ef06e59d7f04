// A program's roles and tools, as the circuit takes them.
import * as z from 'zod';
import { consult, routeOf } from '../agent/consult.ts';
import type { Cast, Consultation } from '../agent/consultation.ts';
import { messageOf, ToolError, UsageError } from '../core/errors.ts';
import type { Finish } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import type { LiveRun } from '../execution/live-run.ts';
import { isAgent } from '../models/backends.ts';
import { jsonSchemaOf } from '../tools/arguments.ts';
import { toolName } from '../tools/outside.ts';
import type { Tool } from '../tools/tool.ts';
import { isBuiltIn } from '../tools/toolbox.ts';
import { usersCheckout } from '../workspace/checkout.ts';
import type * as Api from './api.d.ts';

const OFFERED: string[] = ['ls', 'read', 'grep', 'glob', 'write', 'edit', 'run'] satisfies Api.BuiltInTool[];

export const tool: typeof Api.tool = (definition) => definition;

/** Refuses a role that could not work as it is written. */
export function castOf({ name, instructions, tools = [] }: Api.Role): Cast {
  if (!name || typeof instructions !== 'string') throw new UsageError('A role needs a name and instructions.');
  const names = tools.map((each) => (typeof each === 'string' ? each : each.name));
  for (const [at, each] of tools.entries()) {
    const fault = names.indexOf(names[at] as string) < at ? 'is listed twice' : faultOf(each);
    if (fault) throw new UsageError(`The tool "${names[at]}" of the role ${name} ${fault}.`);
  }
  const own = tools.filter((each) => typeof each !== 'string');
  const told = own.map(({ description, parameters }) => [description, jsonSchemaOf(parameters)]);
  const edition = hashOf(JSON.stringify([instructions, names, told])).slice(0, 8);
  return {
    role: { name, instructions, tools: names, edition },
    tools: Object.fromEntries(own.map((each) => [each.name, adapted(each)])),
  };
}

function faultOf(given: Api.Tool | string): string | undefined {
  if (typeof given === 'string') return OFFERED.includes(given) ? undefined : `is not one of ${OFFERED.join(', ')}`;
  const { name, parameters, effect = 'change' } = given;
  if (!name || toolName(name) !== name) return 'needs a name of up to 64 letters, digits and underscores';
  if (isBuiltIn(name) || name in {}) return 'has a name that Belay uses. Give it another';
  if (!(parameters instanceof z.ZodObject)) return 'needs a z.object() of zod 4 as its parameters';
  return ['read', 'change', 'ask'].includes(effect) ? undefined : 'needs read, change or ask as its effect';
}

function adapted(own: Api.Tool): Tool {
  const { name, description, parameters, effect } = own;
  return {
    description,
    parameters,
    ...(effect !== 'read' && {
      effect: (args) => ({
        kind: 'plain',
        readOnly: false,
        guarded: effect === 'ask',
        title: `Call ${name}`,
        detail: JSON.stringify(args, null, 2),
      }),
    }),
    async execute(args, _, { signal }) {
      try {
        const value = await own.execute(args, { signal });
        return { text: typeof value === 'string' ? value : (JSON.stringify(value) ?? 'Done.') };
      } catch (error) {
        throw new ToolError(messageOf(error));
      }
    },
  };
}

interface Asked extends Pick<Consultation, 'key' | 'backend'> {
  folder: string;
  prompt: string;
}

/** Gives a role one turn in the folder. */
export function turnOf(live: LiveRun, cast: Cast, { folder, prompt, ...rest }: Asked): Promise<Finish> {
  const route = routeOf(live, 'chat');
  if (isAgent(route) && Object.keys(cast.tools ?? {}).length > 0)
    throw new UsageError(`${route.backend} is an agent CLI, which cannot call your program's tools. Choose a model.`);
  const workspace = usersCheckout(live, folder, []);
  const consultation: Consultation = {
    ...rest,
    workspace,
    stage: 'chat',
    role: async () => cast,
    prompt: () => prompt,
  };
  return consult(live, consultation).finally(workspace.close);
}
