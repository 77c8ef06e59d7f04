import { probeRoute } from '../../../agent/probe.ts';
import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { surroundings } from '../../../config/host.ts';
import { messageOf, UsageError } from '../../../core/errors.ts';
import { describeProbe } from '../../../models/probe.ts';
import { chooseRoute } from '../../../models/routes.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stdout, toned } from '../../../stdio/screen.ts';

/** Sends one backend, or one of the config's presets, a request that holds no project data. */
export async function spike(flags: Flags, backend: string): Promise<number> {
  const around = surroundings(flags);
  const config = loadConfig(around.places, projectFolder(), note);
  const route = await chooseRoute({ flags: { ...flags, backend }, config, env: around.env, note });
  try {
    const found = await probeRoute(route, around, { config, sandbox: flags.sandbox, tryModel: flags.tryModel }, note);
    if (flags.json) stdout.json({ ok: true, ...found });
    else stdout.print(toned('good', 'ok'), `  ${describeProbe(found)}`);
    return EXIT.done;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const reason = around.redact(messageOf(error));
    if (flags.json) stdout.json({ ok: false, reason });
    else stdout.print(toned('bad', 'FAIL'), `  ${reason}`);
    return EXIT.failed;
  }
}
