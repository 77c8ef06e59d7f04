import { posix } from 'node:path';
import * as z from 'zod';
import { REQUIRED_PROOFS } from './choices.ts';

const text = z.string().trim().min(1);

/** A list, of which one item may stand alone. */
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));

/** A path or a glob inside the project, in one spelling. */
const inside = text
  .transform((path) => posix.normalize(path).replace(/(?<=.)\/$/, ''))
  .refine((path) => !/^(\/|\.\.(\/|$))/.test(path), 'Give a path inside the project, relative to it');

/** The `verify` part of the config. */
export const verifySettings = z.lazy(() =>
  z
    .strictObject({
      commands: listOf(text),
      timeout: z.number().positive(),
      install: z.strictObject({ command: text, inputs: listOf(inside), outputs: listOf(inside) }),
      trustInstalls: z.boolean(),
      setup: listOf(text),
      reports: inside,
      protect: listOf(text),
      env: listOf(z.string().regex(/^[A-Za-z_]\w*(=|$)/, "Give a variable's NAME, or NAME=VALUE")),
      copy: listOf(inside),
      ports: listOf(z.int().min(1024).max(65_535)),
      sockets: listOf(text.startsWith('/', 'Give an absolute path')),
      services: z.array(z.strictObject({ command: text, ready: text })),
      require: z.enum(REQUIRED_PROOFS),
      proof: z.boolean(),
      turns: z.boolean(),
      proofSeconds: z.number().positive(),
      affected: z.union([z.boolean(), z.record(inside, listOf(inside))]),
    })
    .partial(),
);

export type VerifySettings = z.infer<typeof verifySettings>;
