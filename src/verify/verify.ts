import { extname } from 'node:path';
import { allEnded } from '../core/all-ended.ts';
import { changesBetween } from '../git/trees.ts';
import { advise } from './advice/advise.ts';
import { unaffected } from './affected.ts';
import { testsOnlyInCi } from './ci/not-run.ts';
import { compare, type Evidence } from './compare.ts';
import { settleChance } from './flaky.ts';
import { inlineChanges } from './inline.ts';
import { followMoves, markMoved } from './moved/moved.ts';
import { changedSource, isProgram } from './proof/changed.ts';
import { type RestoredTree, withProtectedFilesOf } from './protected.ts';
import type { Proof, Receipt } from './receipt.ts';
import { scriptFiles } from './script-files.ts';
import { unsilence } from './silenced.ts';
import { hashOfDependencies, type Survey, survey } from './survey.ts';
import { mendedTests } from './suspicion/mended.ts';
import { emptiedTestsOf, markEmptied, suspicionsOf } from './suspicion/suspicion.ts';
import { syntaxErrors } from './syntax/errors.ts';
import { parse } from './syntax/parse.ts';
import type { Check } from './toolchains/toolchain.ts';
import { recallTrial, runTrial, type Trial } from './trial.ts';
import { pluginsAdded, type Tried, trialsFor } from './trials.ts';
import { judge } from './verdict.ts';
import type { Verifier } from './verifier.ts';

export interface Claim {
  base: string;
  candidate: string;
  /** The tree whose protected files are approved. Default: the base. */
  frozenAt?: string | undefined;
  mustPass?: readonly string[] | undefined;
  mustFail?: readonly string[] | undefined;
}

/** The host's verdict on a candidate. An abort throws. */
export async function makeReceipt(verifier: Verifier, claim: Claim): Promise<Receipt> {
  const { frozenAt = claim.base, mustPass = [], mustFail = [] } = claim;
  const skipped = await packagesToSkip(verifier, claim);
  const tryOnce = trialsFor(verifier, skipped);

  // What is judged runs afresh. What it is compared with may come from the cache.
  const isUnchanged = claim.base === claim.candidate;
  const base = await tryOnce(claim.base, isUnchanged ? runTrial : recallTrial, isUnchanged ? 'this tree' : 'the base');
  // While checks run, this process gets ready for what follows them.
  const tryCandidate = tryOnce(claim.candidate, runTrial, 'the change');
  async function restoreApproved(): Promise<[approved: Tried, restored: RestoredTree, unsilenced: RestoredTree]> {
    if (frozenAt !== claim.base) await tryCandidate;
    const approved = await tryOnce(frozenAt, recallTrial, 'the approved tests');
    const restored = await withProtectedFilesOf(verifier, claim.candidate, frozenAt, filesInUse(verifier, approved));
    return [approved, restored, await unsilence(verifier.trees, restored.tree, frozenAt)];
  }
  const [candidate, [approved, restored, unsilenced]] = await allEnded([
    tryCandidate,
    restoreApproved(),
    loadParsers(verifier, claim),
  ]);
  const frozenTree = unsilenced.tree === claim.candidate ? undefined : unsilenced.tree;
  // A plugin that a new dependency brings can change what the tests do, as a changed setting can.
  const newPlugins = pluginsAdded(approved.trial, candidate.trial);
  const [frozen, withNewTests] = await allEnded([
    frozenTree || newPlugins.length > 0
      ? tryOnce(unsilenced.tree, runTrial, 'the change with the original tests', { without: newPlugins })
      : undefined,
    withProtectedFilesOf(verifier, claim.base, claim.candidate, filesInUse(verifier, candidate)),
  ]);
  async function tryWithoutChange(signal = verifier.signal): Promise<Trial> {
    const run: typeof recallTrial = (given, ...rest) => recallTrial({ ...given, signal }, ...rest);
    const needs = ({ kind }: Check): boolean => kind !== 'lint';
    return (await tryOnce(withNewTests.tree, run, 'the base with the new tests', { needs })).trial;
  }
  const touchedTests = new Set(withNewTests.changes.map(({ path }) => path));
  const sources = [base.source, candidate.source] as const;
  const changed = await changedSource(verifier.trees, sources, (path) => !touchedTests.has(path) && isProgram(path));
  await settleChance({ base, candidate, frozen }, changed.files);

  const evidence: Evidence = {
    ...{ base: base.trial, approved: approved.trial, candidate: candidate.trial, frozen: frozen?.trial },
    // A report that does not name a test's file leaves any protected file in question.
    isUnchanged: (file) =>
      file
        ? approved.source.files.get(file)?.id === candidate.source.files.get(file)?.id
        : restored.changes.length === 0,
    lostFiles: restored.changes.some(({ change }) => change === 'removed'),
    mustPass,
    mustFail,
  };
  const inline = await inlineChanges(evidence, approved.source, candidate.source);
  Object.assign(evidence, inline.evidence);
  const moved = await followMoves(evidence, approved.source, candidate.source);
  Object.assign(evidence, moved.evidence);
  if (compare(evidence).tests.some((test) => !test.base && test.candidate === 'passed')) {
    evidence.newTestsOnBase = await tryWithoutChange();
  }

  const { checks, tests } = compare(evidence);
  markMoved(tests, [...inline.moves, ...moved.moves]);
  tests.push(...inline.unbuilt);
  const withTests = new Set(testFilesOf(candidate));
  const touched = restored.changes.map(({ path }) => path);
  markEmptied(tests, await emptiedTestsOf(verifier.trees, [approved.source, candidate.source], touched, withTests));
  const suspicions = await suspicionsOf(changed, sources, withTests, mendedTests(base.trial, candidate.trial));
  checks.push(...(await syntaxErrors(verifier, candidate, changed.files)));
  const isEmpty = isIdle(candidate.trial) && ![...checks, ...tests].some(({ flaw }) => flaw);
  const advice = await advise(verifier, candidate.source, candidate.trial);
  const facts = {
    ...{ tree: claim.candidate, base: claim.base, checks: isEmpty ? [] : checks, tests, suspicions },
    ...(advice.length > 0 && { advice }),
  };
  const judgement = judge(facts);

  async function proveChange(): Promise<Proof> {
    const unknown = (reason: string): Proof => ({ level: 'unknown', reason, units: [], gaps: [] });
    if (claim.mustFail?.length) return unknown('There is nothing to prove until they pass.');
    if (verifier.settings.proof === false) return unknown('The proof is turned off.');
    if (judgement.verdict === 'red') return unknown('The receipt is red.');
    const { prove } = await import('./proof/prove.ts');
    const changedPaths = (await changesBetween(verifier.trees, withNewTests.tree, claim.candidate)).map(
      ({ path }) => path,
    );
    const change = { subject: candidate, changed, changedPaths, touchedTests };
    return prove(verifier, { ...change, results: facts, tryWithoutChange });
  }
  const proof = await proveChange();
  const onlyInCi = verifier.settings.commands?.length ? [] : await testsOnlyInCi(candidate);
  verifier.signal.throwIfAborted();
  return {
    ...judgement,
    proof,
    frozenAt,
    frozenTree,
    strength: candidate.trial.some((check) => check.tests) ? 'per-test' : 'exit-codes',
    sandbox: verifier.sandbox.name,
    dependenciesChanged: dependenciesOf(base) !== dependenciesOf(candidate),
    protectedChanges: [...restored.changes, ...inline.changes, ...unsilenced.changes],
    ...(newPlugins.length > 0 && { newPlugins }),
    ...(skipped.size > 0 && { unaffected: [...skipped].sort() }),
    ...(onlyInCi.length > 0 && { onlyInCi }),
    ...facts,
  };
}

async function loadParsers({ trees }: Verifier, { base, candidate }: Claim): Promise<void> {
  const changes = base === candidate ? [] : await changesBetween(trees, base, candidate);
  const paths = changes.flatMap(({ path, after }) => (after && isProgram(path) ? path : []));
  for (const path of new Map(paths.map((each) => [extname(each), each])).values()) await parse(path, '');
}

/** A runner that finds nothing to run has checked nothing, and neither has a build that stands in for tests. */
const isIdle = (trial: Trial): boolean =>
  trial.every(
    ({ guessed, kind, tests }) => (guessed && kind === 'build') || tests?.every(({ outcome }) => outcome === 'skipped'),
  );

/** Where the config asks for it: the packages whose checks can be left out. A required test may lie in any. */
async function packagesToSkip(verifier: Verifier, claim: Claim): Promise<Set<string>> {
  const { base, candidate, mustPass = [], mustFail = [] } = claim;
  if (!verifier.settings.affected || mustPass.length + mustFail.length > 0) return new Set();
  const changed = (await changesBetween(verifier.trees, base, candidate)).map(({ path }) => path);
  return unaffected([await survey(verifier, base), await survey(verifier, candidate)], changed);
}

/** The scripts that a tree's checks and their set-up name, and the files in which they found tests. */
function filesInUse({ settings: { setup = [], services = [], install } }: Verifier, tried: Tried): Set<string> {
  const commands = [...setup, ...services.flatMap(({ command, ready }) => [command, ready]), install?.command ?? ''];
  const scripts = [...tried.checks, { package: '.', definition: commands }];
  return new Set([...scripts.flatMap((script) => scriptFiles(script, tried.source)), ...testFilesOf(tried)]);
}

const testFilesOf = ({ trial }: Tried): string[] =>
  trial.flatMap(({ tests = [] }) => tests.filter(({ inline }) => !inline).map(({ file }) => file));

const dependenciesOf = ({ parts }: Survey): string =>
  parts.flatMap(({ dependencies }) => (dependencies ? hashOfDependencies(dependencies) : [])).join();
