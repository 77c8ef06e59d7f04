// The tools with which the roles of a phased task end their turns.
import * as z from 'zod';
import { type Tool, tool } from '../../tools/tool.ts';
import type { Specification } from './progress.ts';

const words = z.string().trim().min(1);
const list = z.array(words).max(200).default([]);

/** A tool whose arguments are the turn's result. `textOf` is what the person reads of them. */
const result = <Shape extends z.ZodObject>(
  description: string,
  parameters: Shape,
  textOf: (values: z.output<Shape>) => string,
): Tool =>
  tool<z.ZodObject>({
    description,
    parameters,
    execute: (values) => ({
      text: 'Noted.',
      conclusion: { kind: 'answered', text: textOf(values as z.output<Shape>), result: values },
    }),
  });

const specification: z.ZodType<Specification> = z.object({
  problem: words,
  behaviour: words,
  criteria: z.array(words).min(1).max(200),
  outOfScope: list,
  constraints: list,
  assumptions: list,
  openQuestions: list,
});

const interview = z.object({ reply: words, specification: specification.optional() });
const checks = z.object({
  summary: words,
  commands: z.array(words).max(20),
  setup: z.array(words).max(20).optional(),
  services: z
    .array(z.object({ command: words, ready: words }))
    .max(5)
    .optional(),
  // With its value, since a name alone would lend the user's own variable.
  env: z
    .array(words.regex(/^[A-Za-z_]\w*=/, 'Give NAME=VALUE'))
    .max(50)
    .optional(),
});
const tests = z.object({ summary: words, tests: z.array(words).max(500) });
const permission = z.object({ reason: words });
const questions = z.object({ questions: z.array(words).min(1).max(5) });

export type Interview = z.output<typeof interview>;
export type ProposedChecks = z.output<typeof checks>;
export type SubmittedTests = z.output<typeof tests>;
export type Permission = z.output<typeof permission>;
export type Questions = z.output<typeof questions>;

export const RESULT_TOOLS = {
  specify: result('End your turn with a reply, and the specification if it is ready.', interview, ({ reply }) => reply),
  propose_checks: result('End with the commands that check this project.', checks, ({ summary }) => summary),
  submit_tests: result(
    'End with the name of each test that you wrote, as its runner prints it, or as "file > suite > test".',
    tests,
    ({ summary }) => summary,
  ),
  request_permission: result(
    'End your turn with a change that the user must decide on. Make the change first: they see the reason and the diff.',
    permission,
    ({ reason }) => reason,
  ),
  ask_questions: result(
    'End with your questions for the user.',
    questions,
    () => 'I have some questions on this change.',
  ),
};
