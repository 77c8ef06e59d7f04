import { UsageError } from '../../../core/errors.ts';
import { loadConfig } from '../../../project/config.ts';
import { withVariables } from '../../../project/mcp-servers.ts';
import { loginsOf, mcpServersFor } from '../../../runtime/extensions.ts';
import { surroundings } from '../../../runtime/host.ts';
import { logIn } from '../../../tools/mcp/log-in.ts';
import { EXIT } from '../exit.ts';
import type { Flags } from '../flags.ts';
import { note, stderr, stdout } from '../screen.ts';
import { projectFolder } from '../start.ts';

export async function mcpLogin(flags: Flags, name: string): Promise<number> {
  const around = surroundings(flags);
  const folder = projectFolder(flags.path);
  const servers = mcpServersFor(around, folder, loadConfig(around.places, folder, note), note);
  const { url, ...settings } = withVariables(servers[name] ?? {}, around.env);
  if (!url) {
    const remote = Object.keys(servers).filter((each) => servers[each]?.url);
    const advice = remote.length > 0 ? `Name one of ${remote.join(', ')}.` : 'Add it under "mcpServers", with a "url".';
    throw new UsageError(`There is no remote MCP server "${name}". ${advice}`);
  }
  await logIn({ ...settings, url }, loginsOf(around), (address) => {
    stderr.print('Open this address in a browser on this machine:');
    stderr.print(address);
  });
  if (flags.json) stdout.json({ server: name });
  else stdout.print(`Logged in to ${name}.`);
  return EXIT.done;
}
