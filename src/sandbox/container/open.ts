// Mounts, network and limits are fixed when a container starts, so commands share one for as long as they agree on those.
import { messageOf, ToolError, UsageError } from '../../core/errors.ts';
import type { Command, Exit, Limits, PrivateNetwork, Sandbox } from '../../core/sandbox.ts';
import { CERTIFICATES, preferences } from '../environment.ts';
import { endedEarly, notStarted } from '../launch.ts';
import { describeNetwork, needsGateway } from '../network.ts';
import type { SandboxOptions } from '../options.ts';
import { probe, selfTest } from '../probe.ts';
import { SandboxUnavailable } from '../unavailable.ts';
import { present } from '../view.ts';
import { containerView, keyOf } from './binds.ts';
import { type Blueprint, Container } from './container.ts';
import { type Engine, type EngineName, findEngine, userMappings } from './engine.ts';
import { findImage, type Image, OWN_IMAGE } from './image.ts';
import { removeOrphans } from './orphans.ts';
import { Pool } from './pool.ts';

const USUAL_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export async function openContainers(name: EngineName, options: SandboxOptions): Promise<Sandbox> {
  const { env, network = 'none', image: named = OWN_IMAGE } = options;
  if (typeof network === 'object' && process.platform !== 'linux') {
    throw new UsageError(
      `The config asks for ${describeNetwork(network)}, which ${name} can enforce only on Linux. ` +
        'Choose another sandbox, or another `network`.',
    );
  }
  const engine = findEngine(name, env);
  if (!engine) throw new SandboxUnavailable(`${name} is not installed.`, 'Install it, and put it on PATH.');
  // Their keepers, or another Belay, may be removing the same orphans.
  const [image] = await Promise.all([requireImage(engine, named), removeOrphans(engine).catch(() => {})]);

  const failures: string[] = [];
  for (const user of userMappings(engine)) {
    const sandbox = containers({ engine, user, image }, options);
    const failure =
      (await selfTest(sandbox.exec)) ??
      (typeof network === 'object' ? await probe(sandbox.exec, { network }) : undefined);
    // No command will ask for the mounts of these again.
    void sandbox.close();
    if (!failure) return sandbox;
    failures.push(failure);
  }
  throw new SandboxUnavailable(
    `${name} cannot run ${named} (${failures[0]}).`,
    "An image needs bash and the core utilities, and Node for an allowlist. The engine must see this machine's files.",
  );
}

function containers(basis: Pick<Blueprint, 'engine' | 'user' | 'image'>, options: SandboxOptions): Required<Sandbox> {
  const { hidden, env, network = 'none' } = options;
  const { engine, image } = basis;
  const certificates = present(CERTIFICATES.map((name) => env[name])).map((path) => ({ path, writable: false }));
  const pool = new Pool();
  let takesLimits = true;

  /** An engine that was given no control groups, as a rootless one may be, refuses limits. */
  async function start(blueprint: Blueprint): Promise<Container> {
    const unlimited = { ...blueprint, limits: [] };
    if (!takesLimits || blueprint.limits.length === 0) return Container.start(unlimited);
    try {
      return await Container.start(blueprint);
    } catch {
      const container = await Container.start(unlimited);
      takesLimits = false;
      return container;
    }
  }

  const exec: Sandbox['exec'] = async (given) => {
    const command = { ...given, network: given.network ?? network };
    const early = endedEarly(command);
    if (early) return early;
    try {
      const view = containerView([...certificates, ...command.mounts], hidden, env);
      const { scratch, network: joined } = command.shared ?? {};
      const networkFlags = joined?.join ?? ['--network', command.network === 'unrestricted' ? 'host' : 'none'];
      const limits = limitFlags(command.limits);
      const key = `${networkFlags} ${scratch} ${limits} ${keyOf(view)}`;
      const container = pool.take(key) ?? (await start({ ...basis, view, network: networkFlags, scratch, limits }));
      const exit = await runIn(container, command);
      if (container.isClean && !command.onStarted) pool.keep(key, container);
      else await container.remove();
      return exit;
    } catch (error) {
      return notStarted(command, messageOf(error));
    }
  };

  async function runIn(container: Container, command: Command): Promise<Exit> {
    const usual = {
      PATH: USUAL_PATH,
      ...preferences(env, command.network),
      LANG: 'C.UTF-8',
      ...withoutHome(image.env),
      ...(command.shared?.scratch && { TMPDIR: '/tmp' }),
    };
    const run = (ready: Command, through: string[]): Promise<Exit> =>
      container.exec(ready, { ...usual, ...ready.env }, through);
    if (!needsGateway(command)) return run(command, []);
    const { withGateway } = await import('../gateway.ts');
    return withGateway(command, { folder: container.gateway, node: 'node' }, run);
  }

  /** The network of a container that does nothing else. */
  async function openNetwork(): Promise<PrivateNetwork> {
    const holder = await start({ ...basis, view: [], network: ['--network', 'none'], limits: [] }).catch(
      (error: unknown) => {
        throw new ToolError(`The sandbox could not make a network: ${messageOf(error)}`);
      },
    );
    const close = (): Promise<void> => pool.close().then(() => holder.remove());
    return { join: ['--network', `container:${holder.name}`], node: 'node', close };
  }

  const identity = `${engine.name}, image ${image.id.slice(0, 12)}, ${describeNetwork(network)}`;
  return { name: engine.name, confined: true, network, identity, exec, openNetwork, close: () => pool.close() };
}

const limitFlags = ({ memoryMb, processes }: Limits = {}): string[] => [
  ...(memoryMb ? [`--memory=${memoryMb}m`] : []),
  ...(processes ? [`--pids-limit=${processes}`] : []),
];

/** The image's own home is read-only. */
const withoutHome = ({ HOME: _, ...env }: Image['env']): Image['env'] => env;

async function requireImage(engine: Engine, name: string): Promise<Image> {
  const image = await findImage(engine, name).catch((error: unknown) => {
    const fix = `Start it, and see that \`${engine.name} info\` works for your user.`;
    throw new SandboxUnavailable(`${engine.name} does not answer (${messageOf(error)}).`, fix);
  });
  if (image) return image;
  const fix = name === OWN_IMAGE ? `belay build-image --sandbox ${engine.name}` : `${engine.name} pull ${name}`;
  throw new SandboxUnavailable(`${engine.name} has no image ${name}.`, `Get it: ${fix}`);
}
