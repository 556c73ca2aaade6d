import { present } from '@steward/api';
import type { GetCallerResponse, TokenInfo } from '@steward/api/agent_registry/v1/token';
import type { Connection } from './connection/connection';

/** All but `getCaller` need an admin's token. */
export interface TokenCalls {
  /** Whom this connection's token stands for, and the stack's version. */
  getCaller(): Promise<GetCallerResponse>;
  /**
   * Makes a token for the role `admin`, `operator`, `agent` or `reader`. This is the one time that it
   * can be read. `name` stands for the caller in histories, and defaults to the id.
   */
  createToken(input: { role: string; name?: string }): Promise<TokenInfo & { token: string }>;
  /** The tokens that are in force, oldest first. */
  listTokens(): Promise<TokenInfo[]>;
  revokeToken(id: string): Promise<TokenInfo>;
}

export function tokenCalls(api: Connection): TokenCalls {
  return {
    getCaller: () => api.tokens.getCaller({}),
    async createToken(input) {
      const { info, token } = await api.tokens.createToken(input);
      return { ...present(info), token };
    },
    listTokens: async () => (await api.tokens.listTokens({})).tokens,
    revokeToken: async (id) => present((await api.tokens.revokeToken({ id })).info),
  };
}
