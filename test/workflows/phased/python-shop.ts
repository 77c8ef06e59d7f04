// A Python project, and a script for a whole feature on it. Its gates come in the order of the shop's feature script.
import { calling } from '../../support/belay.ts';

const testFile = (...cases) =>
  `import unittest\n\nimport pages\n\n\nclass Pages(unittest.TestCase):\n${cases
    .map(([name, actual, expected]) => `    def ${name}(self):\n        self.assertEqual(${actual}, ${expected})\n`)
    .join('\n')}`;
const FIRST = ['test_first_page', 'pages.paginate([1, 2, 3], 1, 2)', '[1, 2]'];
const PAGINATE = 'def paginate(items, page, size):\n    return items[(page - 1) * size : page * size]\n';

export const PYTHON_FILES = { 'pages.py': PAGINATE, 'test_pages.py': testFile(FIRST), 'requirements.txt': '' };

const writing = (path, content) => calling('write', { path, content });
const counting = (body) => writing('pages.py', `${PAGINATE}\n\ndef page_count(items, size):\n    ${body}\n`);
const verdict = (findings) =>
  calling('verdict', { approved: findings.length === 0, summary: '(scripted) Read.', findings });

export const PYTHON_SCRIPT = {
  'when You interview the user': [
    calling('specify', { reply: '(scripted) How many pages has an empty list?' }),
    calling('specify', {
      reply: '(scripted) Here is the specification.',
      specification: {
        problem: 'Pages cannot be counted.',
        behaviour: 'They can.',
        criteria: ['Three items make two pages.'],
      },
    }),
  ],
  'when You write tests': [
    writing('test_count.py', testFile(['test_counts_pages', 'pages.page_count([1, 2, 3], 2)', '2'])),
    calling('submit_tests', { summary: '(scripted) One test.', tests: ['test_counts_pages'] }),
  ],
  'when You refactor': [{ text: '(scripted) Nothing is worth changing.' }],
  'when You review the security': [verdict([])],
  'when You review a change & ValueError': [verdict([])],
  'when You review a change': [
    verdict([{ severity: 'medium', title: 'A size of 0 divides by zero', path: 'pages.py', line: 6 }]),
  ],
  implement: [
    counting('return -(-len(items) // size)'),
    writing('test_pages.py', testFile(FIRST, ['test_last_page', 'pages.paginate([1, 2, 3], 2, 2)', '[3]'])),
    { text: '(scripted) Added page_count(), and a test of the last page.' },
    counting('if size < 1:\n        raise ValueError(size)\n    return -(-len(items) // size)'),
    { text: '(scripted) A size below 1 is refused.' },
  ],
};
