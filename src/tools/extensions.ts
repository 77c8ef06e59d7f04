import type { CommandFile } from '../config/command-files.ts';
import type { Hook } from '../config/hooks.ts';
import type { InstructionFile, Instructions } from '../config/instructions.ts';
import type { Skill } from '../config/skills.ts';
import type { Mount } from '../core/sandbox.ts';
import type { OutsideTool } from './outside.ts';

/** All that the user and the project add to a chat. */
export interface Extensions {
  instructionFiles: InstructionFile[];
  /** To follow a role's own instructions, in at most about `room` characters. Empty where there are none. */
  instructions(room?: number): string;
  /** The instruction files of subfolders, which the model gets with the first file that it touches there. */
  instructionsAbove: Instructions['above'];
  /** They are parsed when they are first asked for. */
  commands(): Promise<CommandFile[]>;
  hooks: Hook[];
  /** `skillText` gives what the model is told when the user activates one. */
  skills: Skill[];
  /** To add to the workspace's mounts, so that commands can run the scripts of skills that lie outside it. */
  mounts: Mount[];
  /** For `ToolContext.tools`. It always gives the same tools. The first call may wait a moment for MCP servers. */
  tools(): Promise<OutsideTool[]>;
  /** Lists every tool separately, however many there are, and waits for all of their servers. */
  everyTool(): Promise<OutsideTool[]>;
  /** Ends the MCP servers, which otherwise keep this process alive. */
  close(): Promise<void>;
}
