import * as z from 'zod';
import { type STAGES, THINK_LEVELS } from './choices.ts';
import { sandboxSettings } from './sandbox-settings.ts';

const name = z.string().trim().min(1);

const dollars = z.number().min(0);

/** In US dollars for a million tokens. */
const price = z.lazy(() =>
  z.strictObject({
    input: dollars,
    output: dollars,
    cachedInput: dollars.optional(),
    cacheWrite: dollars.optional(),
  }),
);

const modelChoice = z.lazy(() =>
  z.strictObject({
    backend: name.optional(),
    model: name.optional(),
    url: name.optional(),
    apiKeyEnv: name.optional(),
    contextLimit: z.int().positive().optional(),
    price: price.optional(),
    think: z.enum(THINK_LEVELS).optional(),
    temperature: z.number().min(0).max(2).optional(),
    codeBlocks: z.boolean().optional(),
    /** In seconds, and at most a day. */
    timeout: z.number().positive().max(86_400).optional(),
    retries: z.int().min(0).max(100).optional(),
  }),
);

/** An agent CLI that is not built in. */
const commandSettings = z.lazy(() => {
  const argv = z.array(z.string(), 'Give a list of arguments, such as ["my-agent", "--print"]').min(1);
  const names = z.array(name).optional();
  return z.strictObject({
    command: argv,
    inputFormat: z.enum(['prompt', 'json']).optional(),
    responseFields: names,
    modelArgs: argv.refine((words) => words.includes('{model}'), 'One whole argument must be {model}').optional(),
    effortArgs: argv.optional(),
    probe: argv.optional(),
    probeRejectPatterns: names,
    modelsCommand: argv.optional(),
    modelsFormat: z.enum(['json', 'lines', 'claude', 'codex']).optional(),
    allowedHosts: sandboxSettings.unwrap().shape.allowedHosts,
    readPaths: names,
  });
});

const preset = z.lazy(() =>
  modelChoice
    .unwrap()
    .extend(commandSettings.unwrap().partial().shape)
    .refine(({ command, backend, url }) => !command || !(backend || url), 'A "command" has no "backend" or "url"')
    .refine(
      (fields) => fields.command || Object.keys(commandSettings.unwrap().shape).every((key) => !(key in fields)),
      'These settings are for a command, but there is no "command"',
    ),
);

/** The config's keys that say which model answers. */
export const modelSettings = z.lazy(() => {
  const route = z.union([name, modelChoice]).optional();
  return modelChoice.unwrap().extend({
    backends: z.record(name, preset).optional(),
    router: z
      .strictObject({
        plan: route,
        implement: route,
        repair: route,
        review: route,
        claudeFallbackToApi: z.boolean().optional(),
      })
      .optional(),
  });
});

export type ModelChoice = z.infer<typeof modelChoice>;
export type CommandSettings = z.infer<typeof commandSettings> & Pick<ModelChoice, 'apiKeyEnv'>;
export type Price = z.infer<typeof price>;
export type Preset = z.infer<typeof preset>;
export type Think = (typeof THINK_LEVELS)[number];
export type Stage = (typeof STAGES)[number];
