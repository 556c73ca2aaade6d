import { present } from '@steward/api';
import type { Digest, GetDigestRequest, GetWaitingResponse } from '@steward/api/agent_registry/v1/digest';
import type { Connection } from './connection/connection';
import type { Input } from './input';

/** `addWebhook` with `digest` posts a digest on a schedule. */
export interface DigestCalls {
  /** What landed, what failed and what it cost, by default in the last 24 hours, and what waits for a person now. */
  getDigest(options?: Input<GetDigestRequest>): Promise<Digest>;
  /** What waits for a person, alone. `omitted` says what the list lacks. */
  getWaiting(options?: { limit?: number }): Promise<GetWaitingResponse>;
}

export function digestCalls(api: Connection, project: string): DigestCalls {
  return {
    getDigest: async (options) => present((await api.digests.getDigest({ ...options, project })).digest),
    getWaiting: (options) => api.digests.getWaiting({ ...options, project }),
  };
}
