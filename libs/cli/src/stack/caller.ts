import { thisBuild } from '@steward/local-access';
import { StewardError, UnauthenticatedError, type Steward } from '@steward/sdk';
import { note } from '../output/text';
import { remoteAddress } from './current';

export type Caller = Awaited<ReturnType<Steward['getCaller']>>;

/** Undefined if the stack cannot say. Throws if it refuses the token. */
export async function readCaller(steward: Steward): Promise<Caller | undefined> {
  try {
    return await steward.getCaller();
  } catch (error) {
    if (error instanceof UnauthenticatedError || !(error instanceof StewardError)) throw error;
    return undefined;
  }
}

export function describeCaller({ name, role, cluster }: Caller): string {
  return `${name} (${role}, in the cluster ${cluster})`;
}

export function noteRemoteVersion({ stackVersion }: Caller): void {
  const { version } = thisBuild();
  if (remoteAddress() && stackVersion !== version)
    note(`note: that stack is Steward ${stackVersion}, and this command is ${version}.`);
}
