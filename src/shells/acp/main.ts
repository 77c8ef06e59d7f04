// The Agent Client Protocol on standard input and output. An editor's session is a chat.
import { once } from 'node:events';
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  type AgentContext,
  agent,
  type InitializeResponse,
  type McpServer,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { version } from '../../../package.json';
import { type Config, loadConfig } from '../../config/config.ts';
import { projectFolder } from '../../config/folders.ts';
import { type Host, openHost } from '../../config/host.ts';
import { messageOf, ToolError, UsageError } from '../../core/errors.ts';
import { folderOf } from '../../core/status.ts';
import { newSettings, revisedSettings, type Sources } from '../../execution/settings.ts';
import { Session } from '../../runs/chat-session.ts';
import { findChat, listChats, reopen, usualChat } from '../../runs/chats.ts';
import { EXIT } from '../../stdio/exit.ts';
import type { Flags } from '../../stdio/flags.ts';
import { interruptibly } from '../../stdio/interruption.ts';
import { EditorChat } from './editor-chat.ts';
import { serversFrom } from './given.ts';

const GREETING: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: 'belay', title: 'Belay', version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, close: {} },
  },
};

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

export async function acp(flags: Flags): Promise<number> {
  const host = await openHost(flags);
  const chats = new Map<string, EditorChat>();

  function chatOf({ sessionId }: { sessionId: string }): EditorChat {
    const chat = chats.get(sessionId);
    if (!chat) throw RequestError.sessionNotFound(sessionId);
    return chat;
  }

  async function close(id: string): Promise<void> {
    const chat = chats.get(id);
    chats.delete(id);
    await chat?.close();
  }

  async function open(
    client: AgentContext,
    folder: string,
    servers: McpServer[],
    begin: Beginning,
  ): Promise<EditorChat> {
    const warnings: string[] = [];
    const note = (text: string): number => warnings.push(text);
    const own = loadConfig(host.places, folder, note);
    const config: Config = { ...own, mcpServers: { ...serversFrom(servers), ...own.mcpServers } };
    const session = await begin({ flags, config, env: host.env, note });
    const chat = new EditorChat({ host, client, session, config, warnings });
    chats.set(chat.id, chat);
    void chat.announceCommands();
    return chat;
  }

  /** The SDK would show only "Internal error" of a cause that the person can mend. */
  const plainly =
    <Request, Response>(handle: (request: Request) => Promise<Response>) =>
    (request: Request): Promise<Response> =>
      handle(request).catch((error: unknown) => {
        if (error instanceof RequestError) throw error;
        const code = error instanceof UsageError || error instanceof ToolError ? INVALID_PARAMS : INTERNAL_ERROR;
        throw new RequestError(code, host.redact(messageOf(error)));
      });

  const connection = agent({ name: 'belay' })
    .onRequest('initialize', () => GREETING)
    .onRequest(
      'session/new',
      plainly(async ({ client, params }) => {
        const folder = folderAt(params.cwd);
        const chat = await open(client, folder, params.mcpServers, afresh(host, folder));
        return { sessionId: chat.id, modes: chat.modes };
      }),
    )
    .onRequest(
      'session/load',
      plainly(async ({ client, params: { sessionId, cwd, mcpServers } }) => {
        await close(sessionId);
        const earlier = await findChat(host, sessionId).catch(() => undefined);
        if (earlier?.id !== sessionId) throw RequestError.sessionNotFound(sessionId);
        const folder = folderOf(earlier);
        if (folder !== folderAt(cwd)) throw new UsageError(`That chat works in ${folder}. Open it from there.`);
        const chat = await open(client, folder, mcpServers, (sources) =>
          reopen(host, earlier, sources.config, (stored) => revisedSettings(stored, sources)),
        );
        await chat.replay();
        return { modes: chat.modes };
      }),
    )
    .onRequest(
      'session/list',
      plainly(async ({ params: { cwd } }) => {
        const sessions = (await listChats(host, { folder: cwd ? folderAt(cwd) : undefined }))
          .filter(({ state }) => state !== 'cancelled')
          .map((chat) => ({ sessionId: chat.id, cwd: folderOf(chat), title: chat.title, updatedAt: chat.updatedAt }));
        return { sessions };
      }),
    )
    .onRequest(
      'session/prompt',
      plainly(async ({ params, signal }) => ({ stopReason: await chatOf(params).prompt(params.prompt, signal) })),
    )
    .onRequest(
      'session/set_mode',
      plainly(async ({ params }) => chatOf(params).switchMode(params.modeId)),
    )
    .onRequest('session/close', ({ params }) => close(params.sessionId))
    .onNotification('session/cancel', ({ params }) => chats.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

  return interruptibly(async (interruption) => {
    await Promise.race([connection.closed, once(interruption, 'abort')]);
    await Promise.all([...chats.keys()].map(close));
    connection.close();
    return interruption.aborted ? EXIT.interrupted : EXIT.done;
  });
}

type Beginning = (sources: Sources) => Promise<Session>;

const afresh =
  (host: Host, folder: string): Beginning =>
  async (sources) =>
    new Session(host, folder, { ...(await newSettings(['chat'], sources)), chat: usualChat(sources.config) });

function folderAt(cwd: string): string {
  if (!isAbsolute(cwd)) throw new UsageError(`The session's folder must be an absolute path, not "${cwd}".`);
  return projectFolder(cwd, "Check the editor's folder.");
}
