// The roles of a phased task. Each has a conversation of its own, under its name.
import type { Role } from '../../core/backend.ts';
import { fill } from '../../core/template.ts';
import assisting from '../prompts/phased/assistant.md?raw';
import finding from '../prompts/phased/check-finder.md?raw';
import exploring from '../prompts/phased/explorer.md?raw';
import guiding from '../prompts/phased/guide.md?raw';
import interviewing from '../prompts/phased/interviewer.md?raw';
import refactoring from '../prompts/phased/refactorer.md?raw';
import testing from '../prompts/phased/test-author.md?raw';
import { READING, implementer as ticketImplementer } from '../task/roles.ts';
import type { RESULT_TOOLS } from './results.ts';

function role(
  name: string,
  instructions: string,
  tools: readonly string[],
  resultTool?: keyof typeof RESULT_TOOLS,
): Role {
  const all = resultTool ? [...tools, resultTool] : tools;
  return { name, instructions: fill(instructions), tools: all, resultTool, steerable: true };
}

export const assistant = role('assistant', assisting, READING);
export const explorer = role('explorer', exploring, READING);
export const interviewer = role('interviewer', interviewing, READING, 'specify');
export const checkFinder = role('check-finder', finding, READING, 'propose_checks');
export const guide = role('guide', guiding, READING, 'ask_questions');
export const testAuthor = role('test-author', testing, ticketImplementer.tools, 'submit_tests');
export const implementer: Role = { ...ticketImplementer, tools: [...ticketImplementer.tools, 'request_permission'] };
export const refactorer = role('refactorer', refactoring, implementer.tools);

/** A role that may end in text this time, as it does to answer a question. */
export const inWords = (it: Role): Role => ({ ...it, resultTool: undefined });
