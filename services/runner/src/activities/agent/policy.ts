import { sep } from 'node:path';
import { realPath, type PermissionRequest } from '@steward/agent-client';
import type { Permissions } from '@steward/api/agent_registry/v1/agent';

const defaults = { edit: 'allow', run: 'allow', fetch: 'allow', outside: 'ask', other: 'ask' };

type Kind = keyof typeof defaults;

const kinds: Record<string, Kind | 'free' | undefined> = {
  read: 'free',
  search: 'free',
  think: 'free',
  switch_mode: 'free',
  edit: 'edit',
  delete: 'edit',
  move: 'edit',
  execute: 'run',
  fetch: 'fetch',
};

/** What an agent's policy says to a request. `folders` are its own, as real paths. */
export function judge(
  request: PermissionRequest,
  policy: Permissions | undefined,
  folders: string[],
): { kind: string; answer: string } {
  const kind = request.isStewardTool ? 'free' : (kinds[request.kind] ?? 'other');
  const answerTo = (it: Kind | 'free') => ({
    kind: it,
    answer: it === 'free' ? 'allow' : (policy?.[it] ?? defaults[it]),
  });
  const own = answerTo(kind);
  // What a command touches cannot be known from its text. Only the sandbox confines it.
  if (request.isStewardTool || kind === 'run' || own.answer === 'deny') return own;
  const isOwn = (path: string) => folders.some((folder) => `${path}${sep}`.startsWith(`${folder}${sep}`));
  if (!request.beyondSandbox && request.paths.map(realPath).every(isOwn)) return own;
  const outside = answerTo('outside');
  return outside.answer === 'allow' ? own : outside;
}

export function mayWorkUnasked(policy: Permissions | undefined, isSandboxed: boolean): boolean {
  // In our sandbox it would ask about nothing at all, whatever a person has chosen to deny or to be asked.
  if (isSandboxed && Object.values(policy ?? {}).some((answer) => answer === 'deny' || answer === 'ask'))
    return false;
  return (['edit', 'run'] as const).every((kind) => (policy?.[kind] ?? defaults[kind]) === 'allow');
}
