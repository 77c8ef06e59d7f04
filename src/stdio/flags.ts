import type { Mode } from '../config/choices.ts';
import type { HostFlags } from '../config/host.ts';
import type { Launch } from '../runs/launch.ts';
/** The flags of every command. Each command declares the ones that it takes. */
export interface Flags extends HostFlags, Omit<Launch['flags'], 'apiKey'> {
  json?: boolean;
  events?: boolean;
  path?: string;
  repo?: string;
  force?: boolean;
  queue?: boolean;
  mustPass?: string[];
  message?: string;
  gate?: string;
  yes?: boolean;
  onto?: string;
  tui?: boolean;
  tryModel?: boolean;
  continue?: boolean;
  session?: string;
  prompt?: string;
  mode?: Mode;
  port?: number;
  tailscale?: boolean;
  tailscalePort?: number;
}
