import type { Provider } from '../provider';
import { needs } from './needs';
import { quirks } from './quirks';

// The exceptions tie a process to the Claude Code session in which the runner was started.
const own = 'ANTHROPIC_|CLAUDE_(?!CODE_(ENTRYPOINT|SSE_PORT|SESSION)|ENV_FILE|PROJECT_DIR)';

export const claudeCode: Provider = {
  title: 'Claude Code',
  adapter: {
    program: 'claude-agent-acp',
    args: [],
    install: 'npm install -g @agentclientprotocol/claude-agent-acp@0.101',
  },
  cli: { program: 'claude', variable: 'CLAUDE_CODE_EXECUTABLE', throughAdapter: 'claude-agent-acp --cli' },
  login: {
    args: 'auth login',
    key: 'ANTHROPIC_API_KEY',
    onMac:
      'A sandbox cannot read the keychain, so for a subscription run `claude setup-token` and start the runner with CLAUDE_CODE_OAUTH_TOKEN set',
  },
  status: {
    args: ['--cli', 'auth', 'status'],
    isLoggedOut: (output) =>
      /"authMethod": *"none"/.test(output) && /"apiProvider": *"firstParty"/.test(output),
  },
  variables(env) {
    const bedrock = env.CLAUDE_CODE_USE_BEDROCK ? '|AWS_' : '';
    const vertex = env.CLAUDE_CODE_USE_VERTEX ? '|CLOUD_ML_REGION|VERTEX_|GOOGLE_(APPLICATION|CLOUD)_' : '';
    return new RegExp(`^(${own}${bedrock}${vertex})`);
  },
  needs,
  projectSettings: ['.claude', '.mcp.json'],
  quirks,
};
