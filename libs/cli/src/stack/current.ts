import { defaultHome, originOf, readLocalAccess, stackFinder, type FoundStack } from '@steward/local-access';

let find: (() => FoundStack) | undefined;

/** The stack that this run's commands go to, as the SDK chooses it. */
export function currentStack(): FoundStack {
  const { STEWARD_ADDRESS: address, STEWARD_TOKEN: token } = process.env;
  return (find ??= stackFinder(defaultHome(), { address, token }))();
}

/** Its address, unless it is the home's own stack. */
export function remoteAddress(): string | undefined {
  const { address } = currentStack();
  const local = address && readLocalAccess(defaultHome());
  return local && originOf(local.address) === originOf(address) ? undefined : address;
}

/** For a command that acts on the local stack while the others go elsewhere. A damaged login does not stop it. */
export function whereOthersGo(): { warning?: string; loggedInTo?: string } {
  try {
    const address = remoteAddress();
    if (!address) return {};
    const { STEWARD_ADDRESS } = process.env;
    const until = STEWARD_ADDRESS ? 'unset STEWARD_ADDRESS' : 'run `steward logout`';
    const warning = `That is the local stack. Other commands go to ${address} until you ${until}.`;
    return { warning, loggedInTo: STEWARD_ADDRESS ? undefined : address };
  } catch (error) {
    return { warning: (error as Error).message };
  }
}
