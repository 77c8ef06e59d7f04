import picomatch from 'picomatch';
import type { VerifySettings } from '../../../config/verify-settings.ts';
import { shellOnline } from '../../online.ts';
import { SetupError } from '../../site.ts';
import type { Source } from '../../source.ts';
import type { Dependencies } from '../toolchain.ts';

/** The user's own way to fetch dependencies. It has the network, and so sees only its inputs and no credential. */
export async function configuredInstall(
  { command, inputs, outputs }: NonNullable<VerifySettings['install']>,
  source: Source,
  env: Record<string, string>,
): Promise<Dependencies> {
  const isInput = picomatch(inputs, { dot: true });
  const files = new Map<string, string | Uint8Array>(
    await source.read([...source.files.keys()].filter((path) => isInput(path))),
  );
  // As a file, it is part of the cache entry's name.
  files.set('.belay-install', JSON.stringify([command, outputs, env]));
  return {
    files,
    folders: outputs,
    async fetch(site) {
      const { ok, exit, output } = await shellOnline(site, command, { env });
      const how = exit.kind === 'timed-out' ? 'timed out' : 'failed';
      if (!ok) throw new SetupError(`\`${command}\` ${how}:\n${output}\nMend \`verify.install\` in the config.`);
    },
  };
}
