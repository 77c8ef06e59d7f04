import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { user } from '../support/belay.ts';
import { needing } from '../support/programs.ts';

needing('bash')('completes commands, their parts, flags and choices in bash', async () => {
  const { stdout: script } = await user().belay(['completion', 'Bash']);
  const completed = (line) => {
    const words = line.split(' ');
    const ask = `COMP_WORDS=("$@"); COMP_CWORD=${words.length - 1}; _belay; echo "\${COMPREPLY[*]}"`;
    return execFileSync('bash', ['-c', `${script}\n${ask}`, '-', ...words], { encoding: 'utf8' }).trim();
  };
  expect(completed('belay appr')).toBe('approve');
  expect(completed('belay --tu')).toBe('--tui');
  expect(completed('belay spec ex')).toBe('export');
  expect(completed('belay run --must')).toBe('--must-pass');
  expect(completed('belay list --must')).toBe('');
  expect(completed('belay ask --auto-accept sa')).toBe('safe sandbox');
});
