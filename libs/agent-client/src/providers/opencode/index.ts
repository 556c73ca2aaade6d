import { join } from 'node:path';
import type { Provider } from '../provider';
import { quirks } from './quirks';

export const opencode: Provider = {
  title: 'OpenCode',
  adapter: { program: 'opencode', args: ['acp'], install: 'npm install -g opencode-ai@1.19' },
  login: { args: 'auth login' },
  variables: () =>
    /^(OPENCODE_(?!PID|SERVER_)|(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI)_API_KEY$)/,
  paths: (home, env) => ({
    folders: [
      env.XDG_DATA_HOME ?? join(home, '.local', 'share'),
      env.XDG_STATE_HOME ?? join(home, '.local', 'state'),
      env.XDG_CONFIG_HOME ?? join(home, '.config'),
      env.XDG_CACHE_HOME ?? join(home, '.cache'),
    ].map((base) => join(base, 'opencode')),
    settings: [env.OPENCODE_CONFIG, env.OPENCODE_CONFIG_DIR],
  }),
  // All its processes share one SQLite file, which the first start of a version sets up or migrates.
  clash: /database is locked/,
  quirks,
};
