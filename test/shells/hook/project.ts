import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AGENTS, projectFileOf } from '../../../src/config/stop-hook/agents.ts';
import { repository } from '../../support/files.ts';

export const sum = (body) => `export function sum(a, b) {\n  return ${body};\n}\n`;

export const TESTS = `import assert from 'node:assert';
import { test } from 'node:test';
import { sum } from './sum.js';
test('adds', () => assert.equal(sum(2, 3), 5));
`;

/** A repository whose one test passes. */
export const project = (more) =>
  repository({
    'package.json': { type: 'module', scripts: { test: 'node --test' } },
    'sum.js': sum('a + b'),
    'sum.test.js': TESTS,
    ...more,
  });

/** Runs the commands in an agent's settings as the agent would: through a shell, with JSON on stdin. */
export function hooksOf(me, name, cwd) {
  const agent = AGENTS.find((each) => each.name === name);
  const { hooks } = JSON.parse(readFileSync(join(projectFileOf(agent, cwd)), 'utf8'));
  const runner = (event) => (input) =>
    new Promise((done, fail) => {
      const [entry] = hooks[event];
      const { command } = entry.hooks?.[0] ?? entry;
      const child = execFile('sh', ['-c', command], { cwd: me.home, env: me.env }, (error, stdout, stderr) =>
        error ? fail(error) : done({ ...JSON.parse(stdout), ...(stderr && { stderr }) }),
      );
      child.stdin.end(typeof input === 'string' ? input : JSON.stringify(input));
    });
  return Object.fromEntries(Object.entries(agent.events).map(([moment, event]) => [moment, runner(event)]));
}
