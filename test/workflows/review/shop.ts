// A project with a branch to review, and scripted reviewers.
import { calling } from '../../support/belay.ts';
import { folder, git, writeFiles } from '../../support/files.ts';
import { github } from '../../support/github.ts';

const filler = Array.from({ length: 20 }, (_, n) => `export const rate${n} = ${n};\n`).join('');
const cart = (total) => `export function total(items) {\n  return ${total};\n}\n\n${filler}`;

export const SHOP = {
  'AGENTS.md': 'Prices are in cents.\n',
  'README.md': '# Shop\n',
  'cart.js': cart('items.reduce((sum, item) => sum + item.price, 0)'),
};
export const CHANGE = { 'cart.js': cart('items.reduce((sum, item) => sum + item.price * item.discount)') };

export const FINDINGS = {
  code: [
    {
      severity: 'high',
      title: 'An empty cart throws',
      detail: 'Scripted. `reduce` has no start, @ada.',
      path: 'b/cart.js',
      line: 2,
    },
    { severity: 'low', title: 'A rate is unused', detail: 'Scripted.', path: './cart.js', line: 20 },
  ],
  security: [
    { severity: 'critical', title: 'The buyer sets the discount', detail: 'Scripted.', path: 'cart.js', line: 2 },
  ],
  documentation: [{ severity: 'medium', title: 'Discounts are not described', detail: 'Scripted.', path: 'README.md' }],
};

export const reviewerOf = ({ instructions }) => /^You review the (\w+)/.exec(instructions)[1];

/** The security reviewer says that it approves, beside its critical finding. */
export const verdict = (summary, findings = []) =>
  calling('verdict', { approved: findings.length === 0 || findings === FINDINGS.security, summary, findings });

export function reviewing(request) {
  const name = reviewerOf(request);
  if (request.messages.at(-1).text.startsWith('The user asks')) return { text: `A scripted answer on ${name}.` };
  return verdict(`A scripted ${name} review.`, FINDINGS[name]);
}

/** Commits files to the branch `discount`, which is made if need be, and gives the commit. */
export function commitToBranch(root, files) {
  git(root, 'switch', '-q', ...(git(root, 'branch', '--list', 'discount') ? [] : ['-c']), 'discount');
  git(writeFiles(root, files), 'add', '-A');
  git(root, 'commit', '-qm', 'Add discounts');
  git(root, 'switch', '-q', 'main');
  return git(root, 'rev-parse', 'discount').trim();
}

/** A pull request on loopback, and a clone that lacks its commit. `push` gives it another. */
export async function pullRequest(files = CHANGE) {
  const hub = await github(SHOP);
  const [root, theirs] = [folder(), folder()];
  for (const clone of [root, theirs]) git(clone, 'clone', '-q', `file://${hub.bare}`, '.');
  const base = git(root, 'rev-parse', 'main').trim();
  const pull = { hub, root, url: `${hub.url}/ada/shop/pull/1`, head: '', push };
  function push(more) {
    pull.head = commitToBranch(theirs, more);
    git(theirs, 'push', '-q', 'origin', 'discount:refs/pull/1/head');
  }
  push(files);

  const { object } = await hub.api('GET /git/ref/heads/main');
  await hub.api('POST /git/refs', { ref: 'refs/heads/discount', sha: object.sha });
  await hub.api('POST /pulls', { title: 'Add discounts', body: 'For the sale.', head: 'discount', base: 'main' });
  // The emulator keeps no real commits, so its answers are given those of the bare repository.
  hub.intercept = async ({ path }, forward) => {
    if (!path.endsWith('/pulls/1')) return undefined;
    const data = JSON.parse((await forward()).body);
    [data.head.sha, data.base.sha] = [pull.head, base];
    return { status: 200, body: JSON.stringify(data) };
  };
  return pull;
}
