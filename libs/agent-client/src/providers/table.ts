import type { ProviderName } from '../contract';
import { claudeCode } from './claude-code';
import { codex } from './codex';
import { opencode } from './opencode';
import type { Provider } from './provider';

export const providerTable: Record<ProviderName, Provider> = {
  'claude-code': claudeCode,
  codex,
  opencode,
  acp: { title: 'the agent program' },
};

/** The paths in a repository from which a program takes hooks, plugins and servers to start. */
export function projectSettingsOf(provider: ProviderName): string[] {
  return providerTable[provider].projectSettings ?? [];
}
