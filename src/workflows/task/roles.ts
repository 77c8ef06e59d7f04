import type { Role } from '../../core/backend.ts';
import { fill } from '../../core/template.ts';
import implementing from '../prompts/implementer.md?raw';
import planning from '../prompts/planner.md?raw';
import reviewing from '../prompts/reviewer.md?raw';
import securing from '../prompts/security-reviewer.md?raw';

export const READING = ['ls', 'read', 'grep', 'glob'];

export const planner: Role = { name: 'planner', instructions: fill(planning), tools: READING };

export const implementer: Role = {
  name: 'implementer',
  instructions: fill(implementing),
  tools: [...READING, 'write', 'edit', 'run', 'give_up'],
  steerable: true,
};

export const reviewer: Role = {
  name: 'reviewer',
  instructions: fill(reviewing),
  tools: [...READING, 'verdict'],
  resultTool: 'verdict',
};

export const securityReviewer: Role = { ...reviewer, name: 'security-reviewer', instructions: fill(securing) };
