import type { ProviderName } from '../contract';
import { providerTable } from '../providers/table';

/** The provider's own variables in an environment. */
export function loginVariables(provider: ProviderName, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const names = providerTable[provider].variables?.(env);
  return Object.fromEntries(Object.entries(env).filter(([name]) => names?.test(name)));
}

export function everyLoginVariable(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const providers = Object.keys(providerTable) as ProviderName[];
  return Object.fromEntries(providers.flatMap((name) => Object.entries(loginVariables(name, env))));
}

/** Values too short to be keys, such as a switch's `1`, would mask ordinary text. */
export function loginKeys(provider: ProviderName, env: NodeJS.ProcessEnv): string[] {
  return Object.entries(loginVariables(provider, env)).flatMap(([name, value = '']) =>
    /_(KEY|TOKEN|SECRET|PASSWORD|HEADERS|AUTH_CONTENT|TOKEN_BEDROCK)$/.test(name) && value.length >= 8
      ? [value]
      : [],
  );
}
