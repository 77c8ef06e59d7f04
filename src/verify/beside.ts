// Projects lint and search their whole tree, so what a tool can keep anywhere is kept in a folder beside the checkout.
import { mkdirSync } from 'node:fs';
import { quote, SetupError, type Site, shell } from './site.ts';
import type { Dependencies } from './toolchains/toolchain.ts';

const OWN = '.belay-deps';

/** Holds a checkout's `.belay-deps`. */
export const besideOf = (checkout: string): string => `${checkout}.beside`;

/** Dependencies whose folders are all in `.belay-deps` are copied beside a checkout, and `needs` is given that place. */
export const liesBeside = ({ folders }: Dependencies): boolean =>
  folders.length > 0 && folders.every((folder) => folder.startsWith(`${OWN}/`));

/** Replaces what lies beside a checkout with a copy of these cache entries. */
export async function copyBeside({ verifier, folder: checkout }: Site, entries: readonly string[]): Promise<void> {
  const folder = besideOf(checkout);
  mkdirSync(folder, { recursive: true });
  // In the sandbox, because commands have written here, and a link could lead the copy anywhere.
  const clear = `find . -type d ! -perm -700 -exec chmod u+rwx {} ';' && find . -mindepth 1 -delete`;
  const script = [clear, ...entries.map((entry) => `cp -RPp ${quote(entry)}/. .`)].join(' && ');
  const mounts = entries.map((path) => ({ path, writable: false }));
  const { ok, output } = await shell({ verifier, folder }, script, { mounts });
  if (!ok) throw new SetupError(`The dependencies could not be copied to ${folder}:\n${output}`);
}
