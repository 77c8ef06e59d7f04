import type { Mount, Sandbox } from '../core/sandbox.ts';
import type { Place } from '../git/place.ts';
import type { Setting } from '../git/settings.ts';

/** What one command needs in order to change repositories that it cannot write. */
export interface Drafts {
  mounts: Mount[];
  env: Record<string, string>;
  /** The folder that must come first on its PATH. */
  programs: string;
  /** Once the command has ended: keeps its changes, or says why not. With a `refusal`, none are kept. */
  close(refusal?: string): Promise<{ notes: string[]; failed: boolean }>;
}

/** The user's own repositories in and around a workspace. No command can write their git directories. */
export interface Repositories {
  /** The top of the checkout that the workspace lies in, if any. */
  top: string | undefined;
  /** The repository that a folder of the workspace belongs to. */
  at(folder: string): Promise<{ place: Place; settings: Setting[] } | undefined>;
  /** Makes drafts for a command that works in these folders, and from which these files are hidden. */
  draft(folders: readonly string[], secret: readonly string[], sandbox: Sandbox): Promise<Drafts>;
  /** Whether the user's git would obey a file at this real path. */
  isObeyed(path: string): Promise<boolean>;
  /** The mounts that would keep a command from all that git obeys, if it started now. */
  guards(): Promise<Mount[]>;
  /** Finishes what a killed process has left undone, and gives what the model should know of that. */
  settle(): Promise<string[]>;
}
