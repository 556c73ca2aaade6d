import { formatHost, parseHost } from '@steward/process';
import { texts } from './settings';

/** Model services by their ids in OpenCode's catalogue, each with its host and the variables that hold its key. */
const SERVICES: Record<string, string> = {
  anthropic: 'api.anthropic.com ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN',
  cerebras: 'api.cerebras.ai CEREBRAS_API_KEY',
  cohere: 'api.cohere.com COHERE_API_KEY',
  deepinfra: 'api.deepinfra.com DEEPINFRA_API_KEY',
  deepseek: 'api.deepseek.com DEEPSEEK_API_KEY',
  'fireworks-ai': 'api.fireworks.ai FIREWORKS_API_KEY',
  'github-copilot': 'api.githubcopilot.com',
  google: 'generativelanguage.googleapis.com GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY GOOGLE_API_KEY',
  groq: 'api.groq.com GROQ_API_KEY',
  mistral: 'api.mistral.ai MISTRAL_API_KEY',
  moonshotai: 'api.moonshot.ai MOONSHOT_API_KEY',
  openai: 'api.openai.com OPENAI_API_KEY CODEX_API_KEY',
  opencode: 'opencode.ai OPENCODE_API_KEY',
  openrouter: 'openrouter.ai OPENROUTER_API_KEY',
  perplexity: 'api.perplexity.ai PERPLEXITY_API_KEY',
  togetherai: 'api.together.xyz TOGETHER_API_KEY',
  venice: 'api.venice.ai VENICE_API_KEY',
  vercel: 'ai-gateway.vercel.sh AI_GATEWAY_API_KEY',
  xai: 'api.x.ai XAI_API_KEY',
};
const BASE_URL =
  /^(ANTHROPIC|(AZURE_)?OPENAI|OPENROUTER|(GOOGLE_)?GEMINI|GROQ|MISTRAL|DEEPSEEK|XAI|OLLAMA|LITELLM)_(BASE_URL|API_BASE|ENDPOINT)$/;

export const GOOGLE_LOGIN = ['oauth2', 'sts', 'iamcredentials'].map((name) => `${name}.googleapis.com`);
export const AZURE_LOGIN = 'login.microsoftonline.com';

export const hostOfService = (id: string) => SERVICES[id]?.split(' ')[0];

export function servicesWithKeys(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(SERVICES).filter((id) => SERVICES[id]?.split(' ').some((name) => env[name]));
}

/** The hosts that well-known variables point to, with a key or a base URL. */
export function hostsNamedIn(env: NodeJS.ProcessEnv): string[] {
  const urls = Object.keys(env).flatMap((name) => (BASE_URL.test(name) ? env[name] : []));
  return asHosts(texts(...servicesWithKeys(env).map(hostOfService), ...urls));
}

/** Leaves out what is not one host, such as a wildcard. A bare name stands for HTTPS. */
export function asHosts(places: string[]): string[] {
  const hosts = places.flatMap((place) => parseHost(place) ?? []).filter(({ name }) => !name.includes('*'));
  return [...new Set(hosts.map(({ name, port = 443 }) => formatHost({ name, port })))];
}

export const awsRegion = (env: NodeJS.ProcessEnv) => env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';

export function awsLogin(region: string): string[] {
  return ['sts', 'portal.sso', 'oidc'].map((name) => `${name}.${region}.amazonaws.com`);
}

export function vertexHost(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com';
  return /^(us|eu)$/.test(region)
    ? `aiplatform.${region}.rep.googleapis.com`
    : `${region}-aiplatform.googleapis.com`;
}

export function googleCredentials(home: string, env: NodeJS.ProcessEnv): string {
  return env.GOOGLE_APPLICATION_CREDENTIALS || `${home}/.config/gcloud/application_default_credentials.json`;
}
