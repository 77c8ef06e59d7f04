import { basename, join } from 'node:path';
import { loadConfig } from '../../../config/config.ts';
import { openHost } from '../../../config/host.ts';
import { confinementFrom } from '../../../config/sandbox-settings.ts';
import { copyOfShop, EXAMPLES, namesModel, sandboxIfAny } from '../../../runs/demo.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { note, stderr, toned } from '../../../stdio/screen.ts';
import { startTask } from './run.ts';

const TASK = 'Fix the off-by-one in paginate(): page 1 skips the first products.';

export async function demo(flags: Flags): Promise<number> {
  const host = await openHost(flags);
  const input = { task: TASK, folder: await copyOfShop(), mustPass: [] };
  stderr.print(toned('strong', 'Task: '), TASK);
  const config = loadConfig(host.places, input.folder, note);
  if (namesModel(flags)) return startTask(host, flags, input, config);

  stderr.print(
    'The model is scripted; git, the tests and the receipt are real. Its first attempt\n',
    'claims success with code that only fits the tests. For a real model, add --model ollama/NAME.\n',
  );
  const where = { sandbox: config.sandbox, image: config.image };
  const sandbox = flags.sandbox ?? (await sandboxIfAny(host, confinementFrom(where), note));
  const code = await startTask(
    host,
    { ...flags, sandbox, model: `scripted/${join(EXAMPLES, 'shop.script.json')}` },
    input,
    where,
  );
  if (basename(process.argv[1] ?? '') === 'belay.js')
    stderr.print(toned('faint', 'In a clone, `belay` is `node bin/belay.js`.'));
  return code;
}
