import { expect, it } from 'vitest';
import { findRelevantFiles, showRelevantFiles } from '../../../src/workflows/task/relevant-files/relevant-files.ts';
import { project } from '../../verify/project.ts';

const everywhere = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`p${n}/index.js`, 'common()']));
const { verifier, base } = await project({
  ...everywhere,
  'src/cart.js': 'export const totalOf = () => "```";',
  'test/cart.test.js': 'totalOf()',
  'shop/tax.py': 'x'.repeat(200),
  'src/till.js': "import './lines/line'; import '../shop/tax.py'; import './gone.js';",
  'src/lines/line.js': 'class Line {}',
  'src/orders.js': `${'const other = 1;\n'.repeat(400)}function applyDiscount() {}\n${'const more = 2;\n'.repeat(400)}`,
  'logo.png': Buffer.from([0, 1]),
});
const leadsOf = async (task, failing = []) => (await findRelevantFiles(verifier.trees, base, task, failing)).excerpts;

it.each([
  ['Fix ./src/cart.js.', ['src/cart.js']],
  ['Look at tax.py, please', ['shop/tax.py', 'src/till.js']],
  ['totalOf() is off by one', ['src/cart.js']],
  ['Extend the Line class', ['src/lines/line.js']],
  ['`absent` is wrong', []],
])('finds what "%s" points to', async (task, leads) => {
  expect(await leadsOf(task)).toEqual(leads);
});

it('finds the subjects of failing tests', async () => {
  expect(await leadsOf('Fix it', ['test/cart.test.js', 'test_tax.py'])).toEqual([
    'src/cart.js',
    'shop/tax.py',
    'src/till.js',
  ]);
});

it('finds what those import', async () => {
  expect(await leadsOf('Fix it', ['till.test.js'])).toEqual(['src/till.js', 'src/lines/line.js', 'shop/tax.py']);
});

it("finds the passage of a large file that has the task's words, and shows it with its place", async () => {
  const leads = await leadsOf('Discounts are applied twice');
  expect(leads).toEqual(['src/orders.js:391-420']);
  expect(await showRelevantFiles(verifier.trees, base, leads, 1000)).toMatch(
    /src\/orders.js, lines 391-420 of 801\n.*applyDiscount/s,
  );
});

it('shows only text that fits whole', async () => {
  expect(await showRelevantFiles(verifier.trees, base, ['shop/tax.py', 'logo.png', 'src/cart.js'], 100)).toBe(
    '# Files, as they are now\n\nsrc/cart.js\n````js\nexport const totalOf = () => "```";\n````\n\n',
  );
});
