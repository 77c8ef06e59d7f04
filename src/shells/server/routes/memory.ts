// A project's memory.
import { Hono } from 'hono';
import * as z from 'zod';
import { memoryText } from '../../../agent/guidance/briefing.ts';
import { findVersion, readMemory, restoreMemory, saveMemory } from '../../../agent/guidance/memory.ts';
import { guidanceOf } from '../../../agent/guidance/record.ts';
import { type Freshness, freshness } from '../../../agent/guidance/sources.ts';
import type { Host } from '../../../config/host.ts';
import { memoryOfRun, pinMemory } from '../../../runs/memory.ts';
import { findProject } from '../../../runs/projects.ts';
import type { Env } from '../context.ts';
import { body, query } from '../input.ts';

/** A version, as it stands against one folder. */
export interface MemoryView {
  id: string | undefined;
  notes: string;
  revision: string | undefined;
  sources: { path: string; content: string; state: Freshness }[];
  /** What agents receive. */
  briefing: string;
}

async function viewOf(host: Host, id: string | undefined, root: string): Promise<MemoryView> {
  const version = await readMemory(host, id);
  const sources = version.sources.map((each) => ({
    path: each.path,
    content: each.content,
    state: freshness(each, root),
  }));
  return { id, notes: version.notes, revision: version.revision, sources, briefing: memoryText(version, root) };
}

const name = z.string().min(1).max(64);
const edit = z.object({
  seen: name.optional(),
  notes: z.string(),
  paths: z.array(z.string()).max(1000),
  refresh: z.boolean().optional(),
});

export const memory = new Hono<Env>()
  .get('/:project', (c) => {
    const { memory: current, versions } = guidanceOf(
      c.var.host,
      findProject(c.var.host, c.req.param('project')).folder,
    );
    return c.json({ current, versions });
  })

  .get('/:project/view', query(z.object({ version: name.optional(), run: name.optional() })), async (c) => {
    const { host } = c.var;
    const { folder } = findProject(host, c.req.param('project'));
    const { version, run } = c.req.valid('query');
    const shown = run
      ? await memoryOfRun(host, folder, run)
      : { version: version && findVersion(host, folder, version).id, root: folder };
    return c.json(await viewOf(host, shown.version, shown.root));
  })

  .put('/:project', body(edit), async (c) => {
    const { folder } = findProject(c.var.host, c.req.param('project'));
    const { seen, ...wanted } = c.req.valid('json');
    return c.json({ id: await saveMemory(c.var.host, folder, { seen, ...wanted }) });
  })

  .post('/:project/restore', body(z.object({ seen: name.optional(), version: name })), async (c) => {
    const { seen, version } = c.req.valid('json');
    await restoreMemory(c.var.host, findProject(c.var.host, c.req.param('project')).folder, seen, version);
    return c.json({});
  })

  .post('/:project/pin', body(z.object({ run: name, version: name })), async (c) => {
    const { run, version } = c.req.valid('json');
    await pinMemory(c.var.host, findProject(c.var.host, c.req.param('project')).folder, run, version);
    return c.json({});
  });
