import type { Provider } from '../provider';
import { needs } from './needs';
import { quirks } from './quirks';

export const codex: Provider = {
  title: 'Codex',
  adapter: { program: 'codex-acp', args: [], install: 'npm install -g @agentclientprotocol/codex-acp@2.13' },
  cli: { program: 'codex', variable: 'CODEX_PATH', throughAdapter: 'codex-acp cli' },
  login: { args: 'login', key: 'OPENAI_API_KEY' },
  // The exceptions describe the Codex session in which the runner was started.
  variables: () => /^(OPENAI_|AZURE_OPENAI_|CODEX_(?!SANDBOX|THREAD_ID))/,
  needs,
  projectSettings: ['.codex'],
  quirks,
};
