import { z } from 'zod';
import type { Usage } from '../../contract';
import type { QuirkContext, Quirks } from '../provider';

const tokens = z.object({
  inputTokens: z.number(),
  cacheReadInputTokens: z.number(),
  cacheCreationInputTokens: z.number(),
  outputTokens: z.number(),
});
const rawMessage = z.object({
  message: z.discriminatedUnion('type', [
    z.object({
      type: z.literal('result'),
      total_cost_usd: z.number(),
      modelUsage: z.record(z.string(), tokens),
    }),
    z.object({
      type: z.literal('rate_limit_event'),
      rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
    }),
    z.object({ type: z.literal('system'), attempt: z.number(), error_status: z.number().nullable() }),
  ]),
});
const leavingSandbox = z.object({ dangerouslyDisableSandbox: z.literal(true) });

/** Left to itself, it tries to connect for minutes. This many tries take about ten seconds. */
const MOST_CONNECTION_TRIES = 5;

const emitRawSDKMessages = [
  { type: 'result' },
  { type: 'rate_limit_event' },
  { type: 'system', subtype: 'api_retry' },
];
const sdkOptions = {
  // "Ask" beats any "allow" in the user's or the repository's settings, which the agent can write.
  settings: {
    permissions: { ask: ['Bash', 'Monitor', 'Edit', 'Write', 'NotebookEdit', 'WebFetch', 'WebSearch'] },
  },
  // Work in another worktree would never be submitted.
  disallowedTools: ['EnterWorktree'],
  promptSuggestions: false,
};

export function quirks({ options, block }: QuirkContext): Quirks {
  // The program lists only aliases, such as `sonnet`. Whether a full name exists shows at the first turn.
  const { model = '' } = options.program;
  const setsModel = /\d/.test(model);
  let totals: Usage | undefined;
  let resetsAt: Date | undefined;

  return {
    env: { ENABLE_TOOL_SEARCH: 'false', ...(setsModel && { ANTHROPIC_MODEL: model }) },
    meta: {
      claudeCode: {
        emitRawSDKMessages,
        options: { ...sdkOptions, ...(options.ignoresProjectSettings && { settingSources: ['user'] }) },
      },
    },
    mode: 'default',
    setsModel,
    hear(method, params) {
      const message =
        method === '_claude/sdkMessage' ? rawMessage.safeParse(params).data?.message : undefined;
      if (message?.type === 'rate_limit_event') {
        const limit = message.rate_limit_info;
        // A side request, such as for a title, may be allowed just after the turn's was rejected.
        if (limit.status === 'rejected')
          resetsAt = limit.resetsAt ? new Date(limit.resetsAt * 1000) : undefined;
      } else if (message?.type === 'system') {
        if (message.error_status === null && message.attempt >= MOST_CONNECTION_TRIES)
          block({ outcome: 'unreachable', said: `${message.attempt} requests got no answer` });
      } else if (message) {
        totals = { inputTokens: 0, outputTokens: 0, costUsd: message.total_cost_usd };
        for (const used of Object.values(message.modelUsage)) {
          totals.inputTokens += used.inputTokens + used.cacheReadInputTokens + used.cacheCreationInputTokens;
          totals.outputTokens += used.outputTokens;
        }
      }
    },
    // Totals carry on from the last process if it ended cleanly. This command gives them and calls no model.
    afterLoad: (agent, sessionId) =>
      agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: '/cost' }] }),
    totals: () => totals,
    review(trouble) {
      const reviewed = trouble?.outcome === 'usage-limit' ? { ...trouble, resetsAt } : trouble;
      resetsAt = undefined;
      return reviewed;
    },
    describe: ({ rawInput }) => ({ beyondSandbox: leavingSandbox.safeParse(rawInput).success }),
  };
}
