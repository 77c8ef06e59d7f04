import { textOf } from './source.ts';

/** A build script without its blank lines, and without those that match `plain` as a whole. */
export const codeOf = (script: Uint8Array, plain: RegExp): string =>
  textOf(script)
    .split(/\r?\n/)
    .map((line) => line.replace(/^[ \t]+|[ \t]+$/g, ''))
    .filter((line) => line && !plain.test(line))
    .map((line) => `${line}\n`)
    .join('');

/** The text of a comment that could end no string or block comment around it, and so is never code. */
export const REMARK = String.raw`[\p{L}\p{N} \t_,.:-]*`;
