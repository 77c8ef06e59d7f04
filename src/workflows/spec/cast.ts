// Turns a spec into a role and its tools.
import type { Cast } from '../../agent/consultation.ts';
import { enabled, needsApproval, type Spec, type SpecTool } from '../../config/spec.ts';
import { ToolError } from '../../core/errors.ts';
import { invokeSkill, skillText, type Teaching } from '../../tools/invoke-skill.ts';
import { onDemand } from '../../tools/on-demand.ts';
import type { OutsideTool } from '../../tools/outside.ts';
import type { Effect, Tool } from '../../tools/tool.ts';
import { builtIn } from '../../tools/toolbox.ts';
import { declarationOf, isDeferred } from './declared.ts';
import { instructionsOf } from './instructions.ts';
import type { Supplies } from './supplies.ts';

export const HARNESS = 'harness';

export function castOf(spec: Spec, supplies: Supplies): Cast {
  const { progressiveDisclosure, largeResultOffload } = spec.runtime.context;
  const offered: OutsideTool[] = [];
  const deferred: OutsideTool[] = [];
  for (const each of supplies.tools) {
    const declared = declarationOf(spec, each.name) as SpecTool;
    (isDeferred(spec, declared) ? deferred : offered).push({ ...each, tool: asDeclared(spec, declared, each) });
  }
  if (deferred.length > 0) {
    const about = `more tools: ${deferred.map(({ name }) => name).join(', ')}`;
    offered.push(...onDemand({ prefix: 'tool', about, known: () => deferred }));
  }

  const skills = skillsOf(spec, supplies);
  const tools = Object.fromEntries(offered.map(({ name, tool }) => [name, tool]));
  if (progressiveDisclosure && skills.length > 0) tools.invoke_skill = invokeSkill(skills);
  if (largeResultOffload) tools.read ??= readOffloaded;
  if (spec.runtime.subagents.enabled) tools.delegate = builtIn('delegate');

  const instructions = [instructionsOf(spec), ...(progressiveDisclosure ? [] : skills.map(skillText))].join('\n\n');
  const steerable = spec.model.provider !== 'runbook';
  return { tools, role: { name: HARNESS, instructions, tools: Object.keys(tools), steerable } };
}

/** A spec adds approvals and takes none away: a call that it does not guard is still up to the user's policy. */
function asDeclared(spec: Spec, { name, description, risk }: SpecTool, { tool }: OutsideTool): Tool {
  const described = { ...tool, description: `${description} ${tool.description}` };
  if (!needsApproval(spec, risk)) return described;
  return {
    ...described,
    effect(args, context): Effect {
      const reading = {
        kind: 'plain',
        readOnly: true,
        title: `Call ${name}`,
        detail: JSON.stringify(args, null, 2),
      } as const;
      return { ...(tool.effect?.(args, context) ?? reading), guarded: true };
    },
  };
}

/** An inline skill has no text but its description. */
const skillsOf = (spec: Spec, supplies: Supplies): Teaching[] =>
  enabled(spec.skills).flatMap((declared): Teaching[] => {
    const { name, description, source } = declared;
    if (source === 'inline') return [{ name, description: description.replace(/(?<=\.)\s.*/s, ''), body: description }];
    const installed = supplies.skill(declared);
    return installed ? [{ ...installed, description }] : [];
  });

/** An offloaded result says to `read` the rest, which must work where the spec allows no file to be read. */
const readOffloaded: Tool = {
  ...builtIn('read'),
  description: 'Read a result that was saved as "blob:HASH", from line offset (1-based).',
  execute(args, context, execution) {
    if (String(args.path).startsWith('blob:')) return builtIn('read').execute(args, context, execution);
    throw new ToolError('This tool reads only saved results. Files need another of your tools, if you have one.');
  },
};
