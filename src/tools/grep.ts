import { statSync } from 'node:fs';
import * as z from 'zod';
import { clip } from '../core/clip.ts';
import { readable, sizeOfFile } from './reach.ts';
import { globTest, search } from './ripgrep.ts';
import { tool } from './tool.ts';

const MOST_LINES = 200;
const LINE_LENGTH = 400;

// Ripgrep leaves a very long line out whole. A part of one might hold part of a secret.
const FLAGS = ['--line-number', '--with-filename', '--null', '--crlf', '--max-columns=65536'];

export const grep = tool({
  description: 'Search file contents by regex. include is a glob, such as *.ts.',
  parameters: z.object({ pattern: z.string().min(1), path: z.string().optional(), include: z.string().optional() }),
  file: 'reads',
  async execute({ pattern, path = '.', include }, context, { signal }) {
    const place = readable(path, context);
    if (!statSync(place.path).isDirectory()) sizeOfFile(place);
    const matches = await globTest(include || '**', context.root);
    const covers = (file: string): boolean => matches(file) || matches(file.replace(`${place.name}/`, ''));
    const show = (line: string): string | undefined => {
      const [file = '', found] = line.split('\0', 2);
      if (found === undefined) return line;
      if (!covers(file)) return undefined;
      return `${file}:${clip(context.redact(found.trimEnd()), LINE_LENGTH).replaceAll('\n', ' ')}`;
    };
    const flags = [...FLAGS, `--regexp=${pattern}`];
    return search({ flags, place, limit: MOST_LINES, show, covers }, context, signal);
  },
});
