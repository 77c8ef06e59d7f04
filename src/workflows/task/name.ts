// The names of tasks. A browser may import this file.
import * as z from 'zod';

export const MAX_NAME = 64;

const WORDS_IN_A_NAME = 5;

/** Many scripts write vowels and tones as marks, and some need the two joiners inside a word. */
const IN_A_WORD = '\\p{L}\\p{M}\\p{N}\\u200c\\u200d';

/** It becomes part of a branch's name. */
export const taskName = z
  .string()
  .trim()
  .regex(
    new RegExp(`^[\\p{L}\\p{N}][${IN_A_WORD} _-]{0,${MAX_NAME - 1}}$`, 'u'),
    `A task's name has up to ${MAX_NAME} letters, digits, spaces, _ or -, and starts with a letter or digit.`,
  );

/** A name that ends in a suffix, with its start cut as far as it must be. No character is cut in two. */
export function withSuffix(name: string, suffix: string): string {
  const start = name.slice(0, MAX_NAME - suffix.length).replace(/\p{Surrogate}$/u, '');
  return start.trim() + suffix;
}

/** A text's first words, as far as a task's name may hold them. */
export function nameFor(text: string): string {
  const words = text.slice(0, 200).match(new RegExp(`[\\p{L}\\p{N}][${IN_A_WORD}]*`, 'gu')) ?? ['Task'];
  return withSuffix(words.slice(0, WORDS_IN_A_NAME).join(' '), '');
}

/** The name of a review that was given none. */
export const nameForReview = (target: string): string =>
  nameFor(`Review ${target.replace(/.*\/pull\/(\d+).*/, 'PR $1')}`);
