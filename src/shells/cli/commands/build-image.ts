import { loadConfig } from '../../../config/config.ts';
import { projectFolder } from '../../../config/folders.ts';
import { surroundings } from '../../../config/host.ts';
import { UsageError } from '../../../core/errors.ts';
import { ENGINES, type Engine, findEngine } from '../../../sandbox/container/engine.ts';
import { buildOwnImage, OWN_IMAGE } from '../../../sandbox/container/image.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { interruptibly } from '../../../stdio/interruption.ts';
import { note, stderr, stdout } from '../../../stdio/screen.ts';

export async function buildImage(flags: Flags & { force?: boolean }): Promise<number> {
  const { places, redact } = surroundings(flags);
  const config = loadConfig(places, projectFolder(), note);
  const engine = chooseEngine(flags.sandbox, config.sandbox);
  const onText = (text: string): void => stderr.write(redact(text).replace(/\r(?!\n)/g, '\n'));
  const image = await interruptibly((signal) =>
    buildOwnImage(engine, { base: config.baseImage, force: flags.force, signal, onText }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    }),
  );
  if (!image) return EXIT.interrupted;

  const named = `${OWN_IMAGE} (${image.id.slice(0, 12)})`;
  if (flags.json) stdout.json({ engine: engine.name, image: OWN_IMAGE, ...image });
  else if (image.built) stdout.print(`Built ${named}. Use it with --sandbox ${engine.name}.`);
  else stdout.print(`${engine.name} already has ${named}. --force builds it again.`);
  if (config.image && config.image !== OWN_IMAGE) note(`Commands run in ${config.image}, the config's \`image\`.`);
  return EXIT.done;
}

/** The one that the flag names, or else the config, or else the first that is installed. */
function chooseEngine(flag: string | undefined, configured: string | undefined): Engine {
  const named = ENGINES.find((name) => name === (flag ?? configured));
  if (flag && !named) throw new UsageError(`The sandbox ${flag} has no image. Choose ${ENGINES.join(' or ')}.`);
  const candidates = named ? [named] : ENGINES;
  const [engine] = candidates.flatMap((name) => findEngine(name, process.env) ?? []);
  if (engine) return engine;
  throw new UsageError(`Building the image needs ${candidates.join(' or ')}. Install it, and put it on PATH.`);
}
