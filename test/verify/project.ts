import { join } from 'node:path';
import { editTree, inTrees, openTrees, storeFiles } from '../../src/git/trees.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { makeReceipt } from '../../src/verify/verify.ts';
import { folder } from '../support/files.ts';
import { hasBubblewrap } from '../support/programs.ts';

/** A verifier and a base tree. Files are text, bytes, JSON, or `undefined` for none. */
export async function project(files, settings = {}, env = process.env) {
  const state = folder();
  const trees = await openTrees(join(state, 'trees'));
  const progress = [];
  const verifier = {
    folder: folder(),
    trees,
    sandbox: await openSandbox(hasBubblewrap ? 'bubblewrap' : 'none', { hidden: [state], env }),
    // A proof takes several more runs, so only the tests that are about it ask for one.
    settings: { proof: false, ...settings },
    cache: join(state, 'cache'),
    scratch: join(state, 'scratch with space'),
    env,
    signal: new AbortController().signal,
    onProgress: (text) => progress.push(text),
  };

  async function edit(tree, changes) {
    const bytesOf = (content) =>
      Buffer.from(content.constructor === Object ? JSON.stringify(content, null, 2) : content);
    const present = Object.values(changes).filter((content) => content !== undefined);
    const ids = present.length > 0 ? await storeFiles(trees, present.map(bytesOf)) : [];
    const fileOf = (content) => (content === undefined ? undefined : { mode: '100755', id: ids.shift() });
    const edits = new Map(Object.entries(changes).map(([path, content]) => [path, fileOf(content)]));
    return editTree(trees, tree, edits);
  }

  const base = await edit(String(await inTrees(trees, ['mktree'])).trim(), files);
  const change = (changes) => edit(base, changes);
  const receipt = async (changes, claim = {}) =>
    makeReceipt(verifier, { base, candidate: await change(changes), ...claim });
  return { verifier, state, base, progress, change, receipt };
}

export const manifest = (test, more = {}) => ({ name: 'shop', type: 'module', scripts: { test }, ...more });

export const testFile = (body, from = 'node:test') =>
  `import { describe, it } from '${from}';\nimport assert from 'node:assert';\nimport { add } from '../add.js';\n${body}\n`;

export const ADDS = "it('adds', () => assert.equal(add(1, 2), 3));";
export const ZERO = "describe('zero', () => { it('is neutral', () => assert.equal(add(1, 0), 1)); });";
export const RIGHT = 'export const add = (a, b) => a + b;\n';
export const WRONG = 'export const add = (a, b) => a - b;\n';
export const TEST = 'test/add.test.js';

export const SHOP = { 'package.json': manifest('node --test'), 'add.js': RIGHT, [TEST]: testFile(ADDS + ZERO) };

export const flaws = ({ tests }) => tests.filter(({ flaw }) => flaw).map(({ name, flaw }) => `${name}: ${flaw}`);
