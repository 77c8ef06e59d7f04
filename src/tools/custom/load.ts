import { type CustomTool, parseCustomTools } from '../../config/custom-tools.ts';
import type { ProjectFile } from '../../config/trust.ts';
import { orWarn, type Warn } from '../../config/warning.ts';
import { UsageError } from '../../core/errors.ts';
import { type OutsideTool, toolName } from '../outside.ts';
import { customTool } from './custom.ts';

/** Belay's own tools, whether or not a role has them. */
const RESERVED = [
  ...[
    'ls',
    'read',
    'grep',
    'glob',
    'write',
    'edit',
    'run',
    'give_up',
    'verdict',
    'web_search',
    'web_fetch',
    'delegate',
  ],
  ...[
    'question',
    'checklist',
    'switch_mode',
    'auto_compact',
    'invoke_skill',
    'screenshot',
    'mcp_find',
    'mcp_call',
    'tool_find',
    'tool_call',
  ],
];

/** Of two with one name, the later wins. A file or a tool that cannot be used is a warning. */
export function loadCustomTools(files: readonly ProjectFile[], warn: Warn): OutsideTool[] {
  const tools = new Map<string, OutsideTool>();
  for (const file of files) {
    for (const definition of orWarn(warn, () => parseCustomTools(file)) ?? []) {
      const skip: Warn = (cause) => warn(`Skipping the tool ${definition.name} in ${file.path}: ${cause}.`);
      const outside = orWarn(skip, () => outsideTool(definition));
      if (outside) tools.set(outside.name, outside);
    }
  }
  return [...tools.values()];
}

function outsideTool(definition: CustomTool): OutsideTool {
  const name = toolName(definition.name);
  if (RESERVED.includes(name.toLowerCase())) throw new UsageError('Belay has a tool of that name');
  return {
    name,
    tool: customTool(definition),
    kind: 'custom',
    access: definition.category === 'readonly' ? 'read' : 'change',
  };
}
