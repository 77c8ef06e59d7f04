import { probeRoute } from '../../../agent/probe.ts';
import { STAGES } from '../../../config/choices.ts';
import { type Config, loadConfig } from '../../../config/config.ts';
import { nearestWith, projectFolder } from '../../../config/folders.ts';
import { surroundings } from '../../../config/host.ts';
import { confinementFrom } from '../../../config/sandbox-settings.ts';
import { hookedAgents, reportOnHooks } from '../../../config/stop-hook/report.ts';
import { messageOf } from '../../../core/errors.ts';
import { distinctRoutes, newSettings } from '../../../execution/settings.ts';
import { git, line } from '../../../git/git.ts';
import { describeProbe } from '../../../models/probe.ts';
import { EXIT } from '../../../stdio/exit.ts';
import type { Flags } from '../../../stdio/flags.ts';
import { pickAtTerminal } from '../../../stdio/pick.ts';
import { note, stdout, toned } from '../../../stdio/screen.ts';
import { openStore } from '../../../store/open.ts';
import { requireSandbox } from '../../../workspace/sandboxes.ts';

/** Tries each thing that a task needs. A probe says what it found, or throws the cause and the fix. */
export async function doctor(flags: Flags, more: Record<string, () => Promise<string>> = {}): Promise<number> {
  const around = surroundings(flags);
  const { places, env } = around;
  let config: Config = {};

  const probes: Record<string, () => Promise<string>> = {
    node: async () => process.version,
    git: async () => line(await git(['--version'], { cwd: '/' })),
    async store() {
      const store = await openStore(places.state, env);
      await store.close();
      return store.sharing ? `PostgreSQL at ${store.sharing.name}` : places.state;
    },
    async config() {
      config = loadConfig(places, projectFolder(), note);
      return Object.keys(config).length > 0
        ? places.configFile
        : `nothing is set; it is read from ${places.configFile}`;
    },
    async sandbox() {
      const { name, confined } = await requireSandbox(around, confinementFrom(config, flags.sandbox));
      return confined ? name : `${name}: commands run with all of your rights`;
    },
    async model() {
      const routes = distinctRoutes(await newSettings(STAGES, { flags, config, env, note, pick: pickAtTerminal() }));
      const lines = [];
      for (const route of routes) {
        if (flags.skipHealthCheck && !flags.tryModel) lines.push(`${route.backend}/${route.model} (not probed)`);
        else
          lines.push(
            describeProbe(
              await probeRoute(route, around, { config, sandbox: flags.sandbox, tryModel: flags.tryModel }, note),
            ),
          );
      }
      return lines.join('\n');
    },
  };

  const project = nearestWith('.git', projectFolder()) ?? projectFolder();
  for (const agent of hookedAgents(project, env)) probes[agent.name] = async () => reportOnHooks(agent, project, env);

  const checks = [];
  for (const [name, attempt] of Object.entries({ ...probes, ...more })) {
    const { ok, said } = await attempt().then(
      (found) => ({ ok: true, said: found }),
      (error: unknown) => ({ ok: false, said: messageOf(error) }),
    );
    const detail = around.redact(said);
    checks.push({ name, ok, detail });
    const mark = ok ? toned('good', 'ok  ') : toned('bad', 'FAIL');
    if (!flags.json) stdout.print(mark, `  ${name.padEnd(9)}${detail.replaceAll('\n', `\n${' '.repeat(15)}`)}`);
  }
  const ok = checks.every((check) => check.ok);
  if (flags.json) stdout.json({ ok, checks });
  else if (ok && !flags.tryModel)
    note('`belay doctor --try-model` also has the model call a tool and take a second turn.');
  return ok ? EXIT.done : EXIT.failed;
}
