import * as z from 'zod';

export const MAX_NAME = 64;

/** It becomes part of a branch's name. */
export const taskName = z
  .string()
  .trim()
  .regex(
    new RegExp(`^[\\p{L}\\p{N}][\\p{L}\\p{N} _-]{0,${MAX_NAME - 1}}$`, 'u'),
    `A task's name has up to ${MAX_NAME} letters, digits, spaces, _ or -, and starts with a letter or digit.`,
  );
