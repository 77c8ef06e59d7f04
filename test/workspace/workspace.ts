import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { snapshotWorkspace } from '../../src/git/snapshot.ts';
import { checkOut } from '../../src/git/trees.ts';
import { shell } from '../../src/verify/site.ts';
import { vetDownloads } from '../../src/workspace/download-hosts.ts';
import { followManifests, install } from '../../src/workspace/installs.ts';
import { folder, writeFiles } from '../support/files.ts';
import { project } from '../verify/project.ts';

/** A project whose other trees count as an agent's, as in a task. `configFile` is the user's, and does not exist yet. */
export async function agentsProject(files, env, settings = {}) {
  const made = await project(files, settings, { ...process.env, ...env });
  const { verifier, base } = made;
  const configFile = join(folder(), 'config.json');
  const live = {
    host: { env: verifier.env, places: { configFile } },
    settings: { routes: { chat: {} } },
    run: { journal: { all: () => [] } },
  };
  verifier.vetDownloads = (downloads) => vetDownloads(live, verifier, base, downloads);
  return { ...made, configFile };
}

/** An agent's workspace, whose install follows its manifests. */
export async function workspace(files, env) {
  const { verifier, base } = await agentsProject(files, env);
  const [root, runFolder] = [join(folder(), 'workspace'), folder()];
  const snapshot = () => snapshotWorkspace(verifier.trees, root, base, join(runFolder, 'index'));
  const target = { verifier, folder: root, runFolder, base, snapshot };
  await checkOut(verifier.trees, base, root);
  await install(target, base);
  const { update } = await followManifests(target);
  return {
    read: (path) => readFileSync(join(root, path), 'utf8'),
    async change(changes, command = 'true') {
      writeFiles(root, changes);
      const { needs, news } = await update();
      return { news, ...(await shell(target, command, needs)) };
    },
  };
}
