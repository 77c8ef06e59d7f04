import { randomInt } from 'node:crypto';
import { UsageError } from '../core/errors.ts';
import type { Sandbox } from '../core/sandbox.ts';
import { scrubbed } from './environment.ts';
import { launch } from './launch.ts';
import { connected, describeNetwork } from './network.ts';
import type { SandboxOptions } from './options.ts';

const newMark = (): number | undefined => (process.platform === 'linux' ? randomInt(2 ** 32, 2 ** 47) : undefined);

/** No confinement: a command's mounts and network are not enforced. The environment is still scrubbed. */
export function openNone({ env, network = 'unrestricted' }: SandboxOptions): Sandbox {
  if (network !== 'unrestricted') {
    throw new UsageError(
      `The config asks for ${describeNetwork(network)}, which the sandbox "none" cannot enforce. ` +
        'Choose another sandbox, or take `network` and `allowedHosts` out of the config.',
    );
  }
  return {
    name: 'none',
    confined: false,
    network,
    identity: `none, ${describeNetwork(network)}`,
    exec: (command) =>
      connected({ ...command, network }, (ready, bridge) =>
        launch(ready, { through: [], bridge, env: scrubbed(env, network), mark: newMark() }),
      ),
  };
}
