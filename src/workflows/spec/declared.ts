// How the tools that a spec declares relate to those that a model is offered.
import { enabled, needsApproval, type Spec, type SpecTool } from '../../config/spec.ts';

/** Names from the format's own templates that stand for several of our tools. */
const GROUPS = new Map([
  ['repository.read', ['ls', 'read', 'grep', 'glob']],
  ['patch.write', ['write', 'edit']],
]);

/** A spec has only small letters and prefers dots, which providers refuse in a tool's name. */
export const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');

export const covers = ({ name }: SpecTool, offered: string): boolean =>
  (GROUPS.get(name) ?? [name]).some((each) => plain(each) === plain(offered));

/** The enabled declaration that a tool falls under. Of several, one that needs approval wins. */
export function declarationOf(spec: Spec, offered: string): SpecTool | undefined {
  const all = enabled(spec.tools).filter((tool) => covers(tool, offered));
  return all.find(({ risk }) => needsApproval(spec, risk)) ?? all[0];
}

export const isDeferred = ({ runtime }: Spec, { deferred }: SpecTool): boolean =>
  runtime.context.progressiveDisclosure && deferred;

/** What a spec's tools may name in one folder. */
export interface ToolsOnOffer {
  /** As a spec would spell them. */
  names: string[];
  /** An MCP server lists its tools only once it is started, so any name under one of these may be right. */
  servers: string[];
}

export const GROUP_NAMES = [...GROUPS.keys()];

export const isOfServer = ({ name }: SpecTool, server: string): boolean => plain(name).startsWith(plain(server));

/** Whether nothing can provide a tool that a spec enables. */
export const isUnknown = (tool: SpecTool, { names, servers }: ToolsOnOffer): boolean =>
  tool.enabled && !names.some((name) => covers(tool, name)) && !servers.some((server) => isOfServer(tool, server));
