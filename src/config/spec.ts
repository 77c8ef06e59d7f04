// A harness spec: references and policy, never credentials. The web app validates with this too, so it has no I/O.
import * as z from 'zod';

export const RISKS = ['read', 'write', 'delete'] as const;
/** `belay` stands for whatever `--model` takes, and with the id `default` for the user's usual model. */
export const PROVIDERS = ['runbook', 'belay', 'openai-compatible', 'anthropic', 'azure-openai', 'ollama'] as const;
export const SKILL_SOURCES = ['inline', 'git', 'registry'] as const;
export const SANDBOXES = ['local', 'container', 'daytona'] as const;
export const NETWORKS = ['none', 'allowlist', 'unrestricted'] as const;
export const STORAGES = ['jsonl', 'sqlite', 'postgres'] as const;

const LONGEST_SLUG = 80;

function text(least: number, most: number): z.ZodString {
  const advice = `Give ${least} to ${most.toLocaleString('en')} characters`;
  return z.string(advice).trim().min(least, advice).max(most, advice);
}

function whole(least: number, most: number): z.ZodInt {
  const advice = `Give a whole number from ${least.toLocaleString('en')} to ${most.toLocaleString('en')}`;
  return z.int(advice).min(least, advice).max(most, advice);
}

const on = z.boolean().default(true);
const TEMPERATURES = 'Give a number from 0 to 2';

const tool = z.object({
  name: text(1, 128).regex(/^[a-z][a-z\d_.-]*$/, 'Begin with a small letter, then use those, digits, "_", "." or "-"'),
  description: text(8, 1000),
  risk: z.enum(RISKS),
  enabled: on,
  deferred: on,
});

const skill = z.object({
  name: text(1, 64).regex(/^[a-z\d][\w.-]*$/i, 'Begin with a letter or digit, then use those, "_", "." or "-"'),
  description: text(8, 1000),
  source: z.enum(SKILL_SOURCES).default('inline'),
  enabled: on,
});

const runtime = z.object({
  maxIterations: whole(1, 200).default(24),
  durableSessions: on,
  eventRetentionDays: whole(1, 3650).optional(),
  subagents: z.object({ enabled: on, maxParallel: whole(1, 16).default(3) }).prefault({}),
  context: z
    .object({
      progressiveDisclosure: on,
      largeResultOffload: on,
      compaction: z.object({ enabled: on, thresholdTokens: whole(1000, 2_000_000).default(48_000) }).prefault({}),
    })
    .prefault({}),
  approvals: z.object({ requiredFor: z.array(z.enum(RISKS)).max(3).default(['write', 'delete']) }).prefault({}),
  sandbox: z
    .object({
      provider: z.enum(SANDBOXES).default('local'),
      network: z.enum(NETWORKS).default('none'),
      fileDownloads: z.boolean().default(false),
    })
    .prefault({}),
  storage: z.enum(STORAGES).default('jsonl'),
});

const written = z.object({
  version: z.literal(1, 'Give 1, the only version that this Belay reads'),
  name: text(3, 80),
  slug: text(1, LONGEST_SLUG)
    .regex(/^[a-z\d]+(-[a-z\d]+)*$/, 'Use small letters and digits, in groups joined by "-"')
    .optional(),
  organization: text(2, 80).default('its user'),
  description: text(12, 240).default('Does what it is asked, with the tools that it is given.'),
  model: z.object({
    provider: z.enum(PROVIDERS),
    id: text(1, 256).regex(/^[a-z\d][\w.:/-]*$/i, 'Begin with a letter or digit, then use those or . _ : / -'),
    temperature: z.number(TEMPERATURES).min(0, TEMPERATURES).max(2, TEMPERATURES).default(0.2),
  }),
  tools: z.array(tool).min(1, 'Declare at least one tool').max(64).optional(),
  skills: z.array(skill).max(64).default([]),
  runtime: runtime.prefault({}),
});

export type Risk = (typeof RISKS)[number];
export type SpecTool = z.output<typeof tool>;
export type SpecSkill = z.output<typeof skill>;
export type Spec = Omit<z.output<typeof written>, 'slug' | 'tools'> & { slug: string; tools: SpecTool[] };

const usual = (name: string, risk: Risk, description: string): SpecTool =>
  tool.parse({ name, risk, description, deferred: false });

function filledIn({
  version,
  name,
  slug = slugOf(name),
  tools,
  skills,
  runtime,
  ...rest
}: z.output<typeof written>): Spec {
  tools ??=
    rest.model.provider === 'runbook'
      ? [
          usual('catalog.discover', 'read', 'List what this harness may use.'),
          usual('context.audit', 'read', 'Report how context is kept in bounds.'),
          usual('blueprint.write', 'write', 'Save the blueprint of this harness.'),
        ]
      : [
          usual('repository.read', 'read', "Look through the project's files."),
          usual('artifact.write', 'write', 'Save the result as a document.'),
        ];
  return { version, name, slug, ...rest, tools, skills, runtime };
}

function slugOf(name: string): string {
  const words = name
    .slice(0, LONGEST_SLUG)
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return words?.join('-') ?? 'harness';
}

function checkWhole(spec: Spec, context: z.RefinementCtx): void {
  const refuse = (path: (string | number)[], message: string): void =>
    context.addIssue({ code: 'custom', path, message });
  for (const list of ['tools', 'skills'] as const) {
    const names = spec[list].map(({ name }) => name);
    for (const [at, name] of names.entries()) {
      if (names.indexOf(name) < at) refuse([list, at, 'name'], `${name} is declared twice`);
    }
  }
  for (const { name, risk } of enabled(spec.tools)) {
    if (risk === 'read' || needsApproval(spec, risk)) continue;
    refuse(['runtime', 'approvals', 'requiredFor'], `${name} is an enabled ${risk} tool, so "${risk}" needs approval`);
  }
}

/** Gives a spec with every field filled in. Keys that the format lacks are dropped. */
export const specSchema = written.transform(filledIn).superRefine(checkWhole);

export const promptSchema = text(1, 10_000);

export const enabled = <Item extends { enabled: boolean }>(items: readonly Item[]): Item[] =>
  items.filter((item) => item.enabled);

export const needsApproval = ({ runtime }: Spec, risk: Risk): boolean => runtime.approvals.requiredFor.includes(risk);
