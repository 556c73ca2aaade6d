import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { readTrouble } from '../../conversation/trouble';
import { realPath } from '../../sandbox/paths';
import { objectAt, parseSettings, readText } from '../../sandbox/settings';
import type { QuirkContext, Quirks } from '../provider';
import { codexHome } from './needs';
import { readResetTime } from './reset-time';

const heard = z.object({
  update: z.object({
    _meta: z
      .object({ codex: z.object({ threadStatus: z.object({ type: z.string() }) }) })
      .optional()
      .catch(undefined),
    content: z.object({ text: z.string() }).optional().catch(undefined),
  }),
});
const mcpCall = z.object({ server: z.string(), tool: z.string() });

const MCP_WAIT_MS = 30_000;
const ALWAYS_ESCALATE =
  'Your own sandbox may not start on this machine. Run every command with escalated permissions, even one that only reads.';

export function quirks({ options, env }: QuirkContext): Quirks {
  // No mode asks about what its sandbox allows, so only a read-only one brings every change to `decide`.
  // Inside our sandbox its own often cannot be made, and then every command that needs it fails.
  const isConfined = options.process.sandbox !== undefined;
  const freeMode = isConfined ? 'agent-full-access' : 'workspace-write';
  const mode = options.mayWorkUnasked ? freeMode : 'read-only';
  // The user's own server of that name would be kept in place of ours, and with it the user's own token.
  const ofProject = serversIn(join(options.process.cwd, '.codex'));
  const hasOwnServer = [...serversIn(codexHome(env.HOME ?? homedir(), env)), ...ofProject].includes(
    'steward',
  );
  // The adapter has Codex trust the working directory, so what its settings would start is turned off instead.
  const off = [...(hasOwnServer ? ['steward'] : []), ...(options.ignoresProjectSettings ? ofProject : [])];
  const mcpName = hasOwnServer ? 'steward_session' : 'steward';
  const own = objectAt(JSON.parse(env.CODEX_CONFIG || '{}'));
  let failure: string | undefined;

  return {
    env: {
      INITIAL_AGENT_MODE: mode,
      ...((env.CODEX_API_KEY ?? env.OPENAI_API_KEY) && { DEFAULT_AUTH_REQUEST: '{"methodId":"api-key"}' }),
      CODEX_CONFIG: JSON.stringify({
        // By default, a turn begins without the tools of a server that takes over a second to answer.
        mcp_optional_startup_grace_ms: MCP_WAIT_MS,
        // By default it waits for the network for ever, and says nothing.
        'features.unbounded_connection_retries': false,
        ...own,
        ...(off.length > 0 && {
          mcp_servers: {
            ...objectAt(own.mcp_servers),
            ...Object.fromEntries(off.map((name) => [name, { enabled: false }])),
          },
        }),
        ...(options.ignoresProjectSettings && { 'features.hooks': false }),
      }),
    },
    mode,
    instructions: isConfined && !options.mayWorkUnasked ? ALWAYS_ESCALATE : undefined,
    mcpName,
    cancelLeavesCommands: true,
    // Most errors come as this status, then as a message, and then the turn ends as if all were well.
    hear(_method, params) {
      const { _meta, content } = heard.safeParse(params).data?.update ?? {};
      if (_meta) failure = _meta.codex.threadStatus.type === 'systemError' ? '' : undefined;
      else if (content && failure === '') failure = content.text.trim();
    },
    review(known) {
      const trouble =
        known ?? (failure === undefined ? undefined : readTrouble(failure || 'no reason was given'));
      failure = undefined;
      return trouble?.outcome === 'usage-limit'
        ? { ...trouble, resetsAt: readResetTime(trouble.said, new Date()) }
        : trouble;
    },
    describe({ rawInput }, { kind, paths }) {
      const server = mcpCall.safeParse(rawInput).data?.server;
      if (server) return { kind: 'other', isStewardTool: server === mcpName };
      // An edit that is allowed changes only the files that it names. All else runs unconfined.
      return { beyondSandbox: kind !== 'edit' || paths.length === 0 };
    },
  };
}

function serversIn(folder: string): string[] {
  const file = join(folder, 'config.toml');
  return Object.keys(objectAt(parseSettings(readText(realPath(file)), file), 'mcp_servers'));
}
