// Opens a state folder that a release wrote.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openHost } from '../../src/config/host.ts';
import { projectId } from '../../src/config/state-folder.ts';
import { findRun, listRuns } from '../../src/core/find.ts';
import { execute } from '../../src/execution/execute.ts';
import { openDatabase } from '../../src/store/driver.ts';
import { workflowNamed } from '../../src/workflows/workflows.ts';
import { model } from '../support/belay.ts';
import { folder } from '../support/files.ts';

const MADE_IN = '/tmp/belay-format-1';

/** Unpacks a fixture, and changes only the folder and the model's address that it names. */
export async function unpack(fixture, modelUrl, script) {
  const [root, server] = [folder(), await model(script)];
  execFileSync('tar', ['xzf', `test/store/${fixture}.tar.gz`, '-C', root]);
  const ids = ['shop', 'state/repositories/ada/shop'].map((path) =>
    [MADE_IN, root].map((at) => projectId(join(at, path))),
  );
  const moves = [[MADE_IN, root], [modelUrl, server.url], ...ids];
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile() || !['.git', 'gitdir', 'alternates', 'project.json'].includes(entry.name)) continue;
    const path = join(entry.parentPath, entry.name);
    writeFileSync(
      path,
      moves.reduce((text, [from, to]) => text.replaceAll(from, to), readFileSync(path, 'utf8')),
    );
  }
  for (const [from, to] of ids) renameSync(join(root, 'state/projects', from), join(root, 'state/projects', to));
  const database = openDatabase(join(root, 'state/belay.db'));
  for (const [from, to] of moves) database.query('UPDATE events SET data = replace(data, ?, ?)', from, to);
  database.close();

  const host = await openHost({ stateDir: join(root, 'state') });
  onTestFinished(() => host.store.close());
  const quiet = () => {};
  const observer = { onEntry: quiet, onText: quiet, onProgress: quiet, onWarning: quiet };
  async function resume({ id, created }) {
    const workflow = await workflowNamed(created.workflow);
    await execute(host, { created, workflow, observer, signal: new AbortController().signal });
    return (await findRun(host.store, id)).status;
  }
  const rows = await listRuns(host.store);
  const runs = await Promise.all(rows.map(async ({ id }) => (await findRun(host.store, id)).status));
  return { root, server, host, resume, rows, runs };
}
