import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import type { Limits, Network } from '../core/sandbox.ts';
import { ruleFrom } from '../sandbox/allowlist.ts';
import { DEFAULT_SANDBOX, SANDBOX_NAMES, type SandboxName } from '../sandbox/open.ts';

/** The config's keys that say where commands run. */
export const sandboxSettings = z.lazy(() => {
  const allowedHost = z
    .string()
    .trim()
    .refine(ruleFrom, 'Give a host, not a URL: example.com, *.example.com or example.com:8443');
  const image = z
    .string()
    .trim()
    .regex(/^\w[\w.:/@-]*$/, "Give an image's name or id, such as node:24");
  const limit = z.int().positive().optional();
  return z.strictObject({
    sandbox: z.enum(SANDBOX_NAMES).optional(),
    network: z.enum(['none', 'allowlist', 'unrestricted']).optional(),
    allowedHosts: z.array(allowedHost).optional(),
    image: image.optional(),
    baseImage: image.optional(),
    limits: z.strictObject({ memoryMb: limit, processes: limit, fileSizeMb: limit }).optional(),
  });
});

type SandboxSettings = z.infer<typeof sandboxSettings>;

/** Where a run's commands run, as its journal records it. */
export interface Confinement {
  name: SandboxName;
  /** Only if the user set one, since a sandbox that cannot enforce it must then refuse. */
  network?: Network;
  image?: string;
  limits?: Limits;
}

export function confinementFrom(config: SandboxSettings, chosen?: SandboxName): Confinement {
  const network = networkFrom(config);
  const { sandbox = DEFAULT_SANDBOX, image, limits } = config;
  return { name: chosen ?? sandbox, ...(network && { network }), ...(image && { image }), ...(limits && { limits }) };
}

function networkFrom({ network, allowedHosts = [] }: SandboxSettings): Network | undefined {
  if (network === 'none' || network === 'unrestricted') return network;
  if (allowedHosts.length > 0) return { allow: allowedHosts };
  if (!network) return undefined;
  throw new UsageError('The config has `network: "allowlist"` but no `allowedHosts`. List some, or choose "none".');
}
