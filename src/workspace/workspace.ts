import type { Untracked } from '../config/secret-files.ts';
import type { Turn } from '../core/backend.ts';
import type { ToolContext } from '../tools/tool.ts';

/** The files that an agent may change, and how its commands run among them. */
export type Workspace = Pick<
  ToolContext,
  'root' | 'mounts' | 'env' | 'sandbox' | 'install' | 'track' | 'guard' | 'repositories' | 'settle'
> &
  Pick<Turn, 'checkpoint'> & {
    /** For a task's worktree, where git must not be started: those of these paths that are not among its files. */
    untrackedAmong?: Untracked | undefined;
  };
