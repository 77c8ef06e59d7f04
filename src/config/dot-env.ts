import { parseEnv } from 'node:util';

/** The variables of a `.env` file. Node 20 alone would lose the one after a line of spaces or an indented comment. */
export const parseDotEnv = (text: string): Record<string, string> =>
  ({ ...parseEnv(text.replace(/\r\n?/g, '\n').replace(/^[ \t]+(?=#|$)/gm, '')) }) as Record<string, string>;
