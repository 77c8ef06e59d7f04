import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { specSchema } from '../../../src/config/spec.ts';
import { readSpec } from '../../../src/config/spec-file.ts';
import { EXPORTS } from '../../../src/workflows/spec/export.ts';
import { calling, model, user } from '../../support/belay.ts';
import { folder } from '../../support/files.ts';
import { changed, PLAIN, running, tool } from './running.ts';

const SHORT = { version: 1, name: 'Short Sample', model: { provider: 'runbook', id: 'one' } };
const example = (name) => resolve(`examples/specs/${name}.harness.json`);
const saved = (content) => join(folder({ 'spec.json': content }), 'spec.json');
const read = (content, warn = () => {}) => readSpec(saved(content), warn);

describe('reading', () => {
  it('fills in a short spec, and reads it wrapped, as a blueprint, or as people save it', () => {
    const spec = read(SHORT);
    expect(spec).toMatchObject({ slug: 'short-sample', runtime: { maxIterations: 24, sandbox: { network: 'none' } } });
    const typed =
      '\uFEFF// mine\r\n{"Version":1,"NAME":" Short Sample ","model":{"provider":"Runbook","id":"one"},"Runtime":{"max_iterations":24},}';
    const forms = [{ portable_spec: SHORT, export_targets: {} }, EXPORTS.blueprint(spec).document, typed];
    expect(forms.map((form) => read(form, expect.fail))).toEqual([spec, spec, spec]);
  });

  it('names what is wrong, and what it ignores', () => {
    const unguarded = changed({ tools: [tool('drop', 'delete')], 'runtime.approvals.requiredFor': ['write'] });
    expect(() => read(unguarded)).toThrow('runtime.approvals.requiredFor: drop is an enabled delete tool');
    expect(read(changed({ 'tools.0.enabled': false }, unguarded)).tools).toHaveLength(1);
    expect(() => read(changed({ tools: [tool('a'), tool('a')] }))).toThrow('tools.1.name: a is declared twice');
    expect(() => read(changed({ 'model.api_key': 'dummy' }))).toThrow('model.api_key, but a spec never holds');
    const warnings = [];
    read(changed({ 'runtime.maxIteration': 3 }), (text) => warnings.push(text));
    expect(warnings).toEqual([expect.stringContaining('Ignoring runtime.maxIteration ')]);
  });

  it('reads every example as it is written', () => {
    for (const name of readdirSync('examples/specs')) {
      const path = join('examples/specs', name);
      expect(readSpec(path, expect.fail)).toEqual(JSON.parse(readFileSync(path, 'utf8')));
    }
  });
});

describe('the runbook', () => {
  it('goes as examples/README.md says: it waits at a gate, and then saves its blueprint', () => {
    const [, script] = /```sh\n(.*?)```/s.exec(readFileSync('examples/README.md', 'utf8'));
    const printed = execFileSync('bash', ['-ec', script], { env: user().env, encoding: 'utf8', stdio: 'pipe' });
    expect(JSON.parse(printed.slice(printed.indexOf('{'))).spec.slug).toBe('conformance');
  });

  it('is done after a denial, with no artifact, and keeps to the limit of workers', async () => {
    const run = await (await running(changed({ 'runtime.subagents.maxParallel': 1 }, SHORT))).answer('deny');
    expect(run.status).toMatchObject({
      state: 'done',
      result: { answer: expect.stringMatching(/denied.*no model was called/) },
    });
    expect([run.status.result.artifact, run.results().at(-1)]).toEqual([undefined, 'The user denied this call.']);
    const branches = run.entries.flatMap(({ type }) => /^child-(started|finished)/.exec(type)?.[1] ?? []);
    expect(branches).toEqual(['started', 'finished', 'started', 'finished']);
  });

  it('calls only what is declared, and needs nothing that only a model would use', async () => {
    const run = await running({
      ...SHORT,
      tools: [tool('context.audit'), tool('run', 'write'), tool('blueprint.write', 'write', { enabled: false })],
      skills: [{ name: 'gone', description: 'Not installed.', source: 'git' }],
      runtime: { subagents: { enabled: false }, sandbox: { provider: 'container', network: 'allowlist' } },
    });
    expect([run.status.state, run.results()]).toEqual(['done', [expect.stringContaining('Compaction: at 48000')]]);
    expect(run.notes).toEqual([expect.stringContaining('gone is not installed')]);
  });
});

it('runs an example on the model that the flags name, and stores nothing of a spec that it refuses', async () => {
  const server = await model([
    calling('grep', { pattern: 'ERROR' }),
    calling('artifact_write', { content: '# Disk full' }),
    { text: 'Scripted.' },
  ]);
  const [{ json, belay }, cwd] = [user(), folder({ 'app.log': 'ERROR disk full' })];
  const refused = await belay(['spec', 'run', saved(changed({ 'runtime.sandbox.provider': 'daytona' }, SHORT)), 'Go']);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('daytona')]);
  const { id, gate } = await json(['spec', 'run', example('research'), 'Why?', '--path', cwd, ...server.flags]);
  expect([gate.detail, server.requests[1].raw]).toEqual(['# Disk full', expect.stringContaining('ERROR disk full')]);
  expect(readFileSync((await json(['approve', id])).artifact, 'utf8')).toBe('# Disk full');
  expect(await json(['list'])).toHaveLength(1);
});

describe('export to TrueForge', () => {
  const open = { 'runtime.sandbox.network': 'unrestricted' };
  const exported = (changes) => EXPORTS.trueforge(specSchema.parse(changed({ ...open, ...changes }))).document;

  it('prints what its server takes: a model with its provider, guarded tools by name, a sandbox for skills', async () => {
    const tools = [tool('find'), tool('drop', 'delete', { deferred: true }), tool('off', 'write', { enabled: false })];
    const file = saved(changed({ ...open, tools, skills: [{ name: 'tidy', description: 'Tidies up.' }] }));
    const { stdout } = await user().belay(['spec', 'export', file, '--target', 'trueforge']);
    expect(JSON.parse(stdout)).toMatchObject({
      model: { name: 'openai-compatible/scripted' },
      mcp_servers: [
        {
          name: 'plain-tools',
          enable_tools: ['find', 'drop'],
          preload_tools: ['find'],
          require_approval_for_tools: ['@write', '@destructive', 'drop'],
        },
      ],
      config: { sandbox: { enabled: true }, context_management: { compaction: { trigger: { value: 48_000 } } } },
    });
    const eager = exported({ 'runtime.context.progressiveDisclosure': false });
    expect(eager.mcp_servers).toMatchObject([{ preload: true, preload_tools: [] }]);
  });

  it('fails closed', () => {
    for (const network of ['none', 'allowlist']) {
      expect(() => exported({ 'runtime.sandbox.network': network })).toThrow(
        `cannot keep to runtime.sandbox.network "${network}"`,
      );
    }
    expect(() => exported({ model: { ...PLAIN.model, id: 'a/b/c' } })).toThrow('with one slash');
  });
});
