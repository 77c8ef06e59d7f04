// What the studio needs besides starting and following a run.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import * as z from 'zod';
import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { specSchema } from '../../../config/spec.ts';
import { parseSpec, readSpec } from '../../../config/spec-file.ts';
import { privatePaths, stateFolder } from '../../../config/state-folder.ts';
import { messageOf } from '../../../core/errors.ts';
import { readable, sizeOfFile } from '../../../tools/reach.ts';
import { EXPORTS } from '../../../workflows/spec/export.ts';
import { artifactOf } from '../../../workflows/spec/keeping.ts';
import { toolsOnOffer } from '../../../workflows/spec/supplies.ts';
import type { Env } from '../context.ts';
import { body, query } from '../input.ts';
import { FOLDER_ADVICE, findSpecRun, usualFolder } from '../studio/spec-run.ts';

const STARTERS = ['conformance', 'incident-operations', 'research', 'codebase-engineering'];

function starterFile(slug: string): string {
  const root = dirname(createRequire(import.meta.url).resolve('belay-harness/package.json'));
  return join(root, 'examples', 'specs', `${slug}.harness.json`);
}

/** As bytes to save, so that nothing that a model wrote is ever shown as a page of this origin. */
const attachment = (c: Context, name: string, content: Buffer<ArrayBuffer>): Response =>
  c.body(content, 200, {
    'content-type': 'application/octet-stream',
    'content-disposition': `attachment; filename="${name.replace(/[^\w.-]/g, '_')}"`,
  });

export const studio = new Hono<Env>()
  .get('/', (c) =>
    c.json({ folder: usualFolder(c.var), starters: STARTERS.map((slug) => readSpec(starterFile(slug), () => {})) }),
  )

  .get('/tools', query(z.object({ folder: z.string().max(4096) })), async (c) => {
    const { host } = c.var;
    const folder = projectFolder(c.req.valid('query').folder.trim() || usualFolder(c.var), FOLDER_ADVICE);
    return c.json(
      await toolsOnOffer(
        host,
        folder,
        loadConfig(host.places, folder, () => {}),
      ),
    );
  })

  .post('/read', body(z.object({ name: z.string(), text: z.string().max(4 * 2 ** 20) })), (c) => {
    const { name, text } = c.req.valid('json');
    const notes: string[] = [];
    return c.json({ spec: parseSpec(text, name, (note) => notes.push(note)), notes });
  })

  .post('/export', body(z.object({ spec: specSchema, target: z.enum(['blueprint', 'trueforge']) })), (c) => {
    const { spec, target } = c.req.valid('json');
    const { document, notes } = EXPORTS[target](spec);
    return c.json({ text: JSON.stringify(document, null, 2), notes });
  })

  .get('/runs/:id', async (c) => {
    const { host } = c.var;
    const { status, input, trace } = await findSpecRun(c.var, c.req.param('id'));
    const path = artifactOf(host, status.id);
    const artifact = path
      ? { name: input.spec.slug + extname(path), text: readFileSync(join(stateFolder(host), path), 'utf8') }
      : undefined;
    return c.json({ artifact, files: [...trace.written] });
  })

  .get('/runs/:id/file', query(z.object({ path: z.string() })), async (c) => {
    const { input, trace } = await findSpecRun(c.var, c.req.param('id'));
    const { path } = c.req.valid('query');
    if (!input.spec.runtime.sandbox.fileDownloads) {
      throw new HTTPException(403, { message: 'The spec has runtime.sandbox.fileDownloads off.' });
    }
    if (!trace.written.has(path)) throw new HTTPException(404, { message: `The run wrote no file ${path}.` });
    if (!existsSync(resolve(input.folder, path))) {
      throw new HTTPException(404, {
        message: `${path} is no longer in ${input.folder}. It was moved or deleted after the run.`,
      });
    }
    try {
      // Judged again, since a link may have taken its place.
      const place = readable(path, { root: input.folder, hidden: privatePaths(c.var.host) });
      sizeOfFile(place);
      return attachment(c, basename(place.path), readFileSync(place.path));
    } catch (error) {
      throw new HTTPException(404, { message: messageOf(error) });
    }
  });
