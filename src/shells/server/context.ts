import type { Host } from '../../config/host.ts';
import type { Launch } from '../../runs/launch.ts';
import type { Flags } from '../../stdio/flags.ts';
import type { Codes } from './codes.ts';
import type { Phone } from './phone.ts';
import type { Runner } from './runner.ts';

/** What every route finds in `c.var`. */
export interface Served {
  host: Host;
  /** As `belay web` was started. */
  flags: Flags;
  launch: Launch;
  runner: Runner;
  codes: Codes;
  /** Set with --tailscale. */
  phone?: Phone;
}

export interface Env {
  Variables: Served;
}
