import { randomBytes } from 'node:crypto';
import { freePort } from '@steward/process';
import { readTrouble } from '../../conversation/trouble';
import type { QuirkContext, Quirks } from '../provider';
import { opencodeServer } from './server';

/** A limit that lifts sooner than this, within so many tries, is left to OpenCode to wait out. */
const SHORT_WAIT_MS = 60_000;
const FEW_ATTEMPTS = 4;

const modelError =
  /^timestamp=\S+ level=ERROR run=\S+ message="stream error" .* small=false .*? error[\w.]*="?(?:AI_\w+: )?(.*?)"?$/;
const permission = {
  edit: 'ask',
  bash: 'ask',
  webfetch: 'ask',
  websearch: 'ask',
  // Any MCP server's tool, and leaving the working directory.
  '*_*': 'ask',
  // A subagent's questions never come over ACP, so it would wait for ever.
  task: 'deny',
};
const config = {
  // These beat the general permissions, and the repository could otherwise set them.
  agent: { build: { permission } },
  // By default a refused permission ends the turn.
  experimental: { continue_loop_on_deny: true },
};

export async function quirks({ options, env, notice, block }: QuirkContext): Promise<Quirks> {
  // Without a password, any local user could run commands through the server.
  const password = randomBytes(24).toString('hex');
  const port = await freePort();
  const server = options.program.command ? undefined : opencodeServer(port, password);

  /** OpenCode says nothing over ACP while it waits for a limit to lift, be that for days. */
  async function onModelError(said: string): Promise<void> {
    // Without the server, how long it will wait is unknown.
    const retry = server ? await server.awaitRetry() : { message: said, attempt: Infinity, next: 0 };
    if (!retry) return;
    const trouble = readTrouble(retry.message);
    const isLong = retry.next - Date.now() > SHORT_WAIT_MS;
    if (trouble.outcome === 'usage-limit' && (isLong || retry.attempt > FEW_ATTEMPTS))
      block({ ...trouble, resetsAt: isLong ? new Date(retry.next) : undefined });
    else if (trouble.outcome === 'unreachable' && retry.attempt >= FEW_ATTEMPTS) block(trouble);
    else notice(`A request to the model failed: ${retry.message}`);
  }

  return {
    args: ['--hostname', '127.0.0.1', '--port', String(port)],
    env: {
      OPENCODE_SERVER_PASSWORD: password,
      OPENCODE_PRINT_LOGS: '1',
      OPENCODE_LOG_LEVEL: 'ERROR',
      OPENCODE_PERMISSION: JSON.stringify(permission),
      OPENCODE_CONFIG_CONTENT: env.OPENCODE_CONFIG_CONTENT ?? JSON.stringify(config),
      // A path in its data folder, of which only that subfolder is kept.
      ...(options.process.sandbox && { OPENCODE_DB: 'conversations/opencode.db' }),
      ...(options.ignoresProjectSettings && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
    },
    secrets: [password],
    port: server && port,
    readLog(line) {
      const said = modelError.exec(line)?.[1];
      if (said) void onModelError(said);
    },
    // Over ACP come only the tokens of a turn's last request.
    ...(server && { totals: (sessionId) => server.totals(sessionId) }),
    describe: (_call, { kind, title }) => ({
      isStewardTool: kind === 'other' && /^steward_\w+$/.test(title),
    }),
  };
}
