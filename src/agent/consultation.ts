import type { Backend, Role, Turn } from '../core/backend.ts';
import type { Settings } from '../execution/settings.ts';
import type { ToolContext } from '../tools/tool.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** A role, with those of its tools that are not built in. */
export interface Cast extends Pick<ToolContext, 'tools'> {
  role: Role;
}

export interface Consultation extends Pick<Turn, 'attachments'>, Pick<ToolContext, 'chat'> {
  /** The step that this turn belongs to. */
  key: string;
  /** A function is asked again before each request and call, and gives the same object while nothing has changed. */
  role: Role | ((room: number) => Promise<Cast>);
  /** Default: the role's name, so that each turn builds on the role's earlier ones. */
  conversation?: string;
  stage: keyof Settings['routes'];
  /** Default: the one that is routed to the stage. */
  backend?: Backend | undefined;
  workspace: Workspace;
  /** Gives the model each result whole, where a large one would be cut and kept as a blob. */
  wholeResults?: boolean | undefined;
  /** Gets the number of characters that any one long part of it may take. */
  prompt(room: number): string | Promise<string>;
}
