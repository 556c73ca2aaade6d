import type { Provider } from '../provider';
import { needs } from './needs';
import { quirks } from './quirks';

export const opencode: Provider = {
  title: 'OpenCode',
  adapter: { program: 'opencode', args: ['acp'], install: 'npm install -g opencode-ai@1.19' },
  login: { args: 'auth login' },
  variables: () =>
    /^(OPENCODE_(?!PID|SERVER_)|(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI)_API_KEY$)/,
  needs,
  projectSettings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  // All its processes share one SQLite file, which the first start of a version sets up or migrates.
  clash: /database is locked/,
  quirks,
};
