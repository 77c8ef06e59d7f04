import type { CommandFile } from '../config/command-files.ts';
import type { Hook } from '../config/hooks.ts';
import type { Instructions } from '../config/instructions.ts';
import type { Backend, Role, Turn } from '../core/backend.ts';
import type { Settings } from '../execution/settings.ts';
import type { ToolContext } from '../tools/tool.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** A role together with the implementations of its tools that are not built in. */
export interface Cast extends Pick<ToolContext, 'tools'> {
  role: Role;
  /** Gives the instruction files of subfolders. */
  instructionsAbove?: Instructions['above'] | undefined;
  hooks?: readonly Hook[] | undefined;
}

/** How a model is asked where its first way of working has failed. */
export interface Variation {
  /** Samples more freely, so as not to repeat an earlier attempt. */
  isRetry?: boolean | undefined;
  /** Does without tools, whatever is known of the model. */
  codeBlocks?: boolean | undefined;
  /** In code blocks, has the function of this name written anew. */
  rewrites?: string | undefined;
}

export interface Consultation extends Pick<Turn, 'attachments'>, Pick<ToolContext, 'chat'> {
  /** The step that this turn belongs to. */
  key: string;
  /** A function is asked again before each request and call, and gives the same object while nothing has changed. */
  role: Role | Cast | ((room: number) => Promise<Cast>);
  /** Default: the role's name, so that each turn builds on the role's earlier ones. */
  conversation?: string | undefined;
  stage: keyof Settings['routes'];
  variation?: Variation | undefined;
  /** Default: the one that is routed to the stage. */
  backend?: Backend | undefined;
  workspace: Workspace;
  /** Gives the model each result whole, where a large one would be cut and kept as a blob. */
  wholeResults?: boolean | undefined;
  /** In a chat: the person's message that the turn answers, if any, and the command files that a message may call up. */
  message?: { text: string | undefined; commands(): Promise<CommandFile[]> } | undefined;
  /** Gets the number of characters that any one long part of it may take, and the `message` as the model is to get it. */
  prompt(room: number, heard?: string): string | Promise<string>;
}
