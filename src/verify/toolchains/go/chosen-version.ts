// With GOTOOLCHAIN, a user chooses the version of Go. Offline, every command must take the one that the download did.
import type { Sandbox } from '../../../core/sandbox.ts';
import { quote } from '../../site.ts';
import type { Dependencies, Plan } from '../toolchain.ts';
import { usersSettings } from './download.ts';

export function withChosenGo<Part extends Plan>(part: Part, host: NodeJS.ProcessEnv): Part {
  const { dependencies } = part;
  const [GOTOOLCHAIN, build] = [usersSettings(host).env.GOTOOLCHAIN, dependencies?.build];
  if (!GOTOOLCHAIN || !build) return part;
  return {
    ...part,
    // What this prints goes into the names of cache entries.
    versions: `${part.versions}; echo ${quote(GOTOOLCHAIN)}`,
    dependencies: { ...dependencies, build: (entry) => withVariables(build(entry), { GOTOOLCHAIN }) },
  };
}

function withVariables(built: Dependencies, env: Record<string, string>): Dependencies {
  const adding = (sandbox: Sandbox): Sandbox => ({
    ...sandbox,
    exec: (command) => sandbox.exec({ ...command, env: { ...command.env, ...env } }),
  });
  return {
    ...built,
    fetch: (site) => built.fetch({ ...site, verifier: { ...site.verifier, sandbox: adding(site.verifier.sandbox) } }),
    needs(checkout) {
      const needs = built.needs?.(checkout);
      return { mounts: [], ...needs, env: { ...needs?.env, ...env } };
    },
  };
}
