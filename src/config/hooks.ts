// The hooks of the user's config and of a trusted project's, each with whose it is.
import { relative } from 'node:path';
import { layers, PROJECT_CONFIG } from './config.ts';
import type { HookCommand, HookSettings } from './extension-settings.ts';
import { nearestWith } from './folders.ts';
import type { Places } from './places.ts';

export type HookEvent = keyof HookSettings;

export interface Hook extends HookCommand {
  event: HookEvent;
  matcher: string | undefined;
  whose: 'user' | 'project';
  /** The folder that `CLAUDE_PROJECT_DIR` names, from the one that the agent works in. */
  projectFolder: string;
}

export function loadHooks(places: Places, folder: string): Hook[] {
  const { user, project } = layers(places, folder, () => {});
  const projectFolder = relative(folder, (project && nearestWith(PROJECT_CONFIG, folder)) ?? folder);
  const flat = (settings: HookSettings | undefined, whose: Hook['whose']): Hook[] =>
    (Object.keys(settings ?? {}) as HookEvent[]).flatMap((event) =>
      (settings?.[event] ?? []).flatMap(({ matcher, hooks }) =>
        hooks.map((hook) => ({ ...hook, event, matcher, whose, projectFolder })),
      ),
    );
  return [...flat(user.hooks, 'user'), ...flat(project?.hooks, 'project')];
}
