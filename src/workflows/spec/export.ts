import { enabled, needsApproval, type Risk, type Spec } from '../../config/spec.ts';
import { UsageError } from '../../core/errors.ts';
import { instructionsOf } from './instructions.ts';

export interface Exported {
  document: object;
  /** What the target needs besides, and what it cannot be told. */
  notes: string[];
}

const namesOf = (items: readonly { name: string }[]): string[] => items.map(({ name }) => name);

/** The spec, with what running it here guarantees. */
export function blueprintOf(spec: Spec): object {
  const { durableSessions, context, subagents, approvals, sandbox } = spec.runtime;
  const tools = enabled(spec.tools);
  return {
    generatedAt: new Date().toISOString(),
    spec,
    enabledCapabilities: namesOf(tools),
    enabledSkills: namesOf(enabled(spec.skills)),
    runtimeContract: {
      disconnectSafe: durableSessions,
      replayable: true,
      runtimeEnforcedApprovals: tools.some(({ risk }) => needsApproval(spec, risk)),
      progressiveDisclosure: context.progressiveDisclosure,
      parallelIsolation: subagents.enabled,
      sandboxedExecution: spec.model.provider !== 'runbook' && sandbox.provider !== 'daytona',
    },
    security: {
      approvalRisks: approvals.requiredFor,
      writeToolsWithoutApproval: namesOf(tools.filter(({ risk }) => risk !== 'read' && !needsApproval(spec, risk))),
      networkPolicy: sandbox.network,
    },
  };
}

const SELECTORS: Record<Risk, string> = { read: '@all', write: '@write', delete: '@destructive' };
const MOST_TRUEFORGE_SKILLS = 50;

/** An AgentSpec. What TrueForge would refuse, or would run with wider rights than the spec gives, is refused here. */
function forTrueForge(spec: Spec): Exported {
  const { maxIterations, subagents, context, approvals, sandbox } = spec.runtime;
  const [tools, skills] = [enabled(spec.tools), enabled(spec.skills)];
  if (sandbox.network !== 'unrestricted') {
    throw new UsageError(
      `TrueForge has no network policy, so it cannot keep to runtime.sandbox.network "${sandbox.network}". ` +
        'Export only if you mean "unrestricted", and say so in the spec.',
    );
  }
  if (skills.length > MOST_TRUEFORGE_SKILLS) {
    throw new UsageError(`TrueForge takes ${MOST_TRUEFORGE_SKILLS} skills, and ${skills.length} are enabled.`);
  }

  const name = trueForgeModel(spec);
  const server = {
    name: `${spec.slug}-tools`,
    enable_tools: namesOf(tools),
    disable_tools: [],
    // Naming any would turn `preload` off.
    preload_tools: namesOf(tools.filter(({ deferred }) => context.progressiveDisclosure && !deferred)),
    // By name too, since a tag misses a tool that its server has not annotated.
    require_approval_for_tools: [
      ...new Set(approvals.requiredFor.map((risk) => SELECTORS[risk])),
      ...namesOf(tools.filter(({ risk }) => needsApproval(spec, risk))),
    ],
    preload: !context.progressiveDisclosure,
  };
  const trigger = { type: 'input_tokens', value: context.compaction.thresholdTokens };
  const document = {
    model: { name, params: { temperature: spec.model.temperature, parallel_tool_calls: subagents.enabled } },
    instructions: instructionsOf(spec),
    mcp_servers: [server],
    skills: skills.map(({ name }) => ({ name })),
    config: {
      iteration_limit: maxIterations,
      // Its server takes skills only with a sandbox.
      sandbox: { enabled: sandbox.provider !== 'local' || skills.length > 0, file_downloads: sandbox.fileDownloads },
      dynamic_sub_agents: { enabled: subagents.enabled },
      context_management: {
        compaction: context.compaction.enabled ? { enabled: true, trigger } : { enabled: false },
        large_tool_response: { enabled: context.largeResultOffload },
      },
      generative_ui: { enabled: true },
      ask_user_questions: { enabled: true },
    },
  };
  const needs = [
    `the model ${name}`,
    `the MCP server ${server.name}`,
    ...skills.map(({ name }) => `the skill ${name}`),
  ];
  const notes = [`TrueForge must already have ${needs.join(', ')}.`];
  if (subagents.enabled) notes.push('It has no place for runtime.subagents.maxParallel.');
  return { document, notes };
}

function trueForgeModel({ model: { provider, id } }: Spec): string {
  const name = id.includes('/') || provider === 'belay' ? id : `${provider}/${id}`;
  if (/^[^/]+\/[^/]+$/.test(name)) return name;
  throw new UsageError(`TrueForge names a model PROVIDER/MODEL, with one slash. Change model.id from "${id}" to that.`);
}

export const EXPORTS = {
  blueprint: (spec: Spec): Exported => ({ document: blueprintOf(spec), notes: [] }),
  trueforge: forTrueForge,
};

export type Target = keyof typeof EXPORTS;
