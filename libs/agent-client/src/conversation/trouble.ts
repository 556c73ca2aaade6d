import type { RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Trouble } from '../providers/provider';

type Outcome = Trouble['outcome'];

/** ACP defines only the first. Some programs pass on the model's HTTP status. */
const byCode: Partial<Record<number, Outcome>> = {
  [-32000]: 'not-logged-in',
  401: 'not-logged-in',
  429: 'usage-limit',
};
const byName: Partial<Record<string, Outcome>> = {
  rate_limit: 'usage-limit',
  billing_error: 'usage-limit',
  usageLimitExceeded: 'usage-limit',
  authentication_failed: 'not-logged-in',
  ProviderAuthError: 'not-logged-in',
  model_not_found: 'bad-model',
};
const byWords: [RegExp, Outcome][] = [
  [
    /(unable to|cannot|couldn't) connect (to|through)|can't reach (the API|chatgpt)|error sending request|connection (error|failed|refused|dropped)|no internet route|\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|E(NET|HOST)UNREACH)\b/i,
    'unreachable',
  ],
  [
    /usage.?limit|usage exceeded|rate.?limit|(?<!disk )quota|too many requests|resource.exhausted|credit balance|insufficient (balance|credit)/i,
    'usage-limit',
  ],
  [
    /api.?key|unauthori[sz]ed|authentication|not logged in|token (has |is )?expired|token refresh/i,
    'not-logged-in',
  ],
  [/model.not.found|model \S+ (does not exist|is not supported)/i, 'bad-model'],
];

const text = z.string().optional().catch(undefined);
const errorData = z
  .object({
    errorKind: text,
    codexErrorInfo: text,
    errorName: text,
    message: text,
    details: text,
    resetsAt: z.iso.datetime({ offset: true }).optional().catch(undefined),
  })
  .catch({});

export function readError({ code, message, data: given }: RequestError): Trouble {
  const data = errorData.parse(given);
  const said =
    [message.replace(/^Internal error:? ?/, ''), data.message ?? data.details].filter(Boolean).join(': ') ||
    message;
  const named = byCode[code] ?? byName[data.errorKind ?? data.codexErrorInfo ?? data.errorName ?? ''];
  // An error that has a kind of its own may quote the agent.
  const worded = readTrouble(said).outcome;
  const isNetwork = worded === 'unreachable' && said.startsWith('API Error');
  const outcome = named ?? (data.errorKind && !isNetwork ? 'failed' : worded);
  return { outcome, said, resetsAt: data.resetsAt ? new Date(data.resetsAt) : undefined };
}

/** Only for a program's own errors: an agent may say any of these words. */
export function readTrouble(said: string): Trouble {
  return { outcome: byWords.find(([words]) => words.test(said))?.[1] ?? 'failed', said };
}
