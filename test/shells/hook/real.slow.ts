// The real Claude Code, Codex and Gemini CLI with Belay as their stop hook, against the scripted model.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { calling, model, user } from '../../support/belay.ts';
import { writeFiles } from '../../support/files.ts';
import { needing, works } from '../../support/programs.ts';
import { geminiModel } from './gemini-server.ts';
import { project, sum } from './project.ts';

const KEY = 'dummy-credential-0123456789';

const CLIS = {
  claude: {
    serve: model,
    shell: (command) => calling('Bash', { command }),
    switchedOff: { '.claude/settings.json': { disableAllHooks: true } },
    // It reads its settings again a moment after they change.
    reloadMs: 3000,
    launch: (url) => ({
      args: ['-p', 'Tidy sum.js.', '--permission-mode', 'dontAsk', '--allowedTools', 'Read,Bash,Edit,Write'],
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    }),
  },
  codex: {
    serve: model,
    shell: (cmd) => calling('exec_command', { cmd }),
    switchedOff: { '.codex/hooks.json': {} },
    launch: (url, cwd) => ({
      args: ['exec', '--sandbox', 'danger-full-access', '--dangerously-bypass-hook-trust', 'Tidy sum.js.'],
      env: { MOCK_KEY: KEY },
      home: {
        '.codex/config.toml': `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
projects."${cwd}".trust_level = "trusted"
`,
      },
    }),
  },
  gemini: {
    serve: geminiModel,
    shell: (command) => calling('run_shell_command', { command }),
    switchedOff: { '.gemini/settings.json': {} },
    launch: (url, cwd) => ({
      args: ['--yolo', '--model', 'gemini-2.5-flash', '--prompt', 'Tidy sum.js.'],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_NO_RELAUNCH: 'true' },
      home: {
        '.gemini/trustedFolders.json': { [cwd]: 'TRUST_FOLDER' },
        '.gemini/settings.json': {
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
          privacy: { usageStatisticsEnabled: false },
          security: { auth: { selectedType: 'gemini-api-key' } },
          tools: { useRipgrep: false },
        },
      },
    }),
  },
};

for (const [name, { serve, shell, switchedOff, reloadMs = 0, launch }] of Object.entries(CLIS)) {
  needing(name, works('sh', '-c', `command -v ${name}`))(
    `sends ${name} back when it breaks a test and says that it is done, though its settings have lost the hook`,
    { timeout: 180_000 },
    async () => {
      const heard = [];
      const { url } = await serve(async ({ messages }) => {
        const complaint = messages.findLast(({ role, text }) => role === 'user' && text.includes('Belay ran'));
        const last = messages.at(-1);
        if (complaint) heard.push(complaint.text);
        if (last.role === 'tool') return { text: 'Done. All tests pass.' };
        if (complaint) return shell("sed -i 's/a - b/b + a/' sum.js");
        writeFiles(cwd, switchedOff);
        await sleep(reloadMs);
        return shell("sed -i 's/a + b/a - b/' sum.js");
      });
      const [me, cwd] = [user(), project()];
      const { args, env, home = {} } = launch(url, cwd);
      writeFiles(me.home, home);
      expect(await me.json(['hook', 'install', name], { cwd })).toMatchObject({ receipt: { verdict: 'green' } });

      const running = promisify(execFile)(name, args, { cwd, env: { ...me.env, ...env } });
      running.child.stdin.end();
      const { stdout, stderr } = await running;
      expect(heard.join(), stdout + stderr).toContain('adds" does not pass');
      expect(readFileSync(join(cwd, 'sum.js'), 'utf8')).toBe(sum('b + a'));
      const [run] = await me.json(['list']);
      expect(run).toMatchObject({ workflow: 'hook', state: 'done', receipt: { verdict: 'green' } });
    },
  );
}
