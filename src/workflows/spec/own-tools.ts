// The tools that exist only in a spec's run.
import { join } from 'node:path';
import * as z from 'zod';
import { enabled, needsApproval, type Spec } from '../../config/spec.ts';
import { artifactName, stateFolder } from '../../config/state-folder.ts';
import { ToolError, UserError } from '../../core/errors.ts';
import { totalTokens } from '../../core/messages.ts';
import type { LiveRun } from '../../execution/live-run.ts';
import type { OutsideTool } from '../../tools/outside.ts';
import { save } from '../../tools/save.ts';
import { type Output, type Tool, tool } from '../../tools/tool.ts';
import { blueprintOf } from './export.ts';

const NOTHING = z.object({});

const catalog = (spec: Spec): Tool =>
  tool({
    description: 'Lists the tools and skills of this harness, and which need approval.',
    parameters: NOTHING,
    execute() {
      const tools = enabled(spec.tools).map(
        ({ name, risk, description }) =>
          `Tool ${name} (${risk}${needsApproval(spec, risk) ? ', needs approval' : ''}): ${description}`,
      );
      const skills = enabled(spec.skills).map(({ name, description }) => `Skill ${name}: ${description}`);
      return { text: [...tools, ...skills].join('\n') };
    },
  });

const audit = ({ runtime }: Spec, live: () => LiveRun): Tool =>
  tool({
    description: "Reports the run's use of tokens, and its limits.",
    parameters: NOTHING,
    execute() {
      const { compaction, largeResultOffload, progressiveDisclosure } = runtime.context;
      const lines = [
        `Tokens used so far: ${totalTokens(live().run.journal.usage)}`,
        `Replies in a turn: at most ${live().settings.limits.maxRounds}`,
        `Compaction: ${compaction.enabled ? `at ${compaction.thresholdTokens} tokens` : 'off'}`,
        `Large results: ${largeResultOffload ? 'offloaded' : 'kept whole'}`,
        `Deferred tools and skills: loaded ${progressiveDisclosure ? 'on demand' : 'at the start'}`,
      ];
      return { text: lines.join('\n') };
    },
  });

function saveArtifact({ host, id }: LiveRun, extension: 'json' | 'md', text: string): Output {
  const name = artifactName(id, extension);
  save(join(stateFolder(host), name), Buffer.from(host.redact(text)));
  return { text: `Saved ${name}.` };
}

const blueprint = (spec: Spec, live: () => LiveRun): Tool =>
  tool({
    description: "Saves this harness's blueprint as the run's artifact.",
    parameters: NOTHING,
    effect: () => ({
      kind: 'plain',
      readOnly: false,
      title: `Save the blueprint of ${spec.name}`,
      detail: "It holds the spec and what the runtime guarantees, and becomes this run's artifact.",
    }),
    execute: () => saveArtifact(live(), 'json', `${JSON.stringify(blueprintOf(spec), null, 2)}\n`),
  });

const artifact = (live: () => LiveRun): Tool =>
  tool({
    description: "Saves a Markdown document as the run's artifact, in place of any earlier one.",
    parameters: z.object({ content: z.string().min(1) }),
    effect: ({ content }) => ({ kind: 'plain', readOnly: false, title: 'Save this as the artifact', detail: content }),
    execute: ({ content }) => saveArtifact(live(), 'md', content),
  });

const tests = (live: () => LiveRun): Tool =>
  tool({
    description: "Runs the project's checks on a fresh copy of its files, and compares them with its last commit.",
    parameters: NOTHING,
    async execute(_args, { root: folder, sandbox }, { signal }) {
      const { host, settings, observer } = live();
      const { verifyWorkingTree } = await import('../../workspace/working-tree.ts');
      const { repairBrief } = await import('../../verify/explain.ts');
      const site = {
        folder,
        signal,
        sandbox: await sandbox(),
        settings: settings.verify,
        onProgress: observer.onProgress,
        askedBy: live(),
      };
      const receipt = await verifyWorkingTree(host, { ...site, revision: undefined, mustPass: undefined }).catch(
        (error: unknown) => {
          throw error instanceof UserError && !signal.aborted ? new ToolError(error.message) : error;
        },
      );
      const text = receipt.verdict === 'green' ? receipt.reason : repairBrief(receipt);
      return { text, note: `verdict: ${receipt.verdict}`, failed: receipt.verdict === 'red' };
    },
  });

const OWN_TOOLS: Record<string, [OutsideTool['access'], (spec: Spec, live: () => LiveRun) => Tool]> = {
  'catalog.discover': ['read', catalog],
  'context.audit': ['read', audit],
  'tests.run': ['read', (_spec, live) => tests(live)],
  'blueprint.write': ['change', blueprint],
  'artifact.write': ['change', (_spec, live) => artifact(live)],
};

export const OWN_TOOL_NAMES = Object.keys(OWN_TOOLS);

/** `live` is asked only when one is called, so that a spec can be checked before there is a run. */
export const ownTools = (spec: Spec, live: () => LiveRun): OutsideTool[] =>
  Object.entries(OWN_TOOLS).map(([name, [access, make]]) => ({
    name: name.replace('.', '_'),
    access,
    tool: make(spec, live),
  }));
