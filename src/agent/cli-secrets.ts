// An agent CLI has its own tools and talks to its provider itself. So it is stopped once it could read a secret file.
import { valuesIn } from '../config/secret-files.ts';
import { UsageError } from '../core/errors.ts';
import type { LiveRun } from '../execution/live-run.ts';
import type { Agent } from '../models/agents/agent.ts';
import type { SecretWatch } from '../models/agents/backend.ts';
import type { Access } from '../models/agents/cli.ts';
import { Exposure } from '../tools/exposure.ts';
import { inWords } from '../tools/secret-files.ts';
import type { SecretFiles } from '../tools/tool.ts';

const WRITES = /write|edit|patch/i;

export async function watchSecretFiles(
  live: LiveRun,
  files: SecretFiles,
  { root, agent, access }: { root: string; agent: Agent; access: Access },
): Promise<SecretWatch> {
  const { note } = files.newNames();
  if (note) throw new UsageError(note);
  const exposure = await Exposure.begin(files);
  live.defer(async () => exposure.close());
  // Without a sandbox, a secret that it reads can be caught only in what it reports.
  live.host.concealValues(exposure.files.flatMap(valuesIn));
  let exposed: string[] = [];

  async function objection(): Promise<string | undefined> {
    const found = exposed.length === 0 && agent.sandbox.confined ? await exposure.find() : [];
    if (found.length > 0) exposed = found;
    if (exposed.length === 0) return undefined;
    return `${agent.route.backend} was stopped, because the secret file ${inWords(exposed.slice(0, 1), root)} was saved while it worked.`;
  }

  return {
    covers: exposure.covers,
    objection,
    expect({ name, input }) {
      const { command, path, file_path: file = path } = Object(input) as Record<string, unknown>;
      if (typeof command === 'string') exposure.expect(command);
      const written = typeof file === 'string' && WRITES.test(name) ? file.split(', ') : [];
      for (const each of written) exposure.expect(JSON.stringify(input), each);
    },
    async close() {
      const reason = await objection().finally(() => exposure.close());
      // A CLI that could only read has written nothing.
      const since = access === 'read' ? Number.POSITIVE_INFINITY : exposure.safeUntil;
      if (reason) (await files.noteExposed(exposed, since)).announce();
      return reason;
    },
  };
}
