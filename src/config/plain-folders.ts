// The state folder usually lies in `~/.local`, and some code takes every file below a dot folder for a hidden one.
// Express refuses to send such a file, for example. So a folder in which a project's code runs gets a stand-in at a
// plain path. It is a real folder and not a mount, because only some sandboxes can show a folder at another path.
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { hashOf } from '../core/hash.ts';

/** In each stand-in, a link to the folder that it stands in for. */
const OWNER = 'owner';

/** Holds all stand-ins. Every sandbox hides the home, container engines share it, and no system cleans it up. */
export const standInsFolder = (): string => join(homedir(), 'belay-workspaces');

/** The stand-in for a real path, or that path itself where it is plain already or the home is no better. */
export function plainPathFor(folder: string): string {
  const home = writableHome();
  if (!folder.includes('/.') || !home || home.includes('/.')) return folder;
  // A folder always gets the same name, since compilers cache by path.
  return join(home, basename(standInsFolder()), `${basename(folder)}-${hashOf(folder).slice(0, 8)}`);
}

/** Makes the stand-in at `plain` unless it exists. */
export function makeStandIn(plain: string, folder: string): void {
  fs.mkdirSync(plain, { recursive: true, mode: 0o700 });
  if (!ownerOf(plain)) fs.symlinkSync(folder, join(plain, OWNER));
}

/** Leaves nothing in the home once the last stand-in is gone. */
export function tidyAfter(plain: string): void {
  try {
    fs.rmdirSync(dirname(plain));
  } catch {
    // Other stand-ins are in use.
  }
}

/** The stand-ins for folders that were once in this state folder and are now gone. */
export function orphansOf(state: string): string[] {
  if (!fs.existsSync(standInsFolder())) return [];
  const all = fs.readdirSync(standInsFolder()).map((name) => join(standInsFolder(), name));
  return all.filter((plain) => ownerOf(plain)?.startsWith(`${state}/`) && !fs.existsSync(join(plain, OWNER)));
}

function ownerOf(plain: string): string | undefined {
  try {
    return fs.readlinkSync(join(plain, OWNER));
  } catch {
    return undefined;
  }
}

function writableHome(): string | undefined {
  try {
    fs.accessSync(homedir(), fs.constants.W_OK);
    return fs.realpathSync(homedir());
  } catch {
    return undefined;
  }
}
