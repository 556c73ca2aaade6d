import { createHash } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { InvalidInputError, present, StewardError } from '@steward/api';
import type { Arguments, Tool } from '@steward/mcp-tools';
import {
  currentTraceparent,
  field,
  hasRole,
  inSpan,
  requireRole,
  validate,
  type Runtime,
} from '@steward/service';
import { z } from 'zod';
import type { Visitor } from './admit';
import { connectApi } from './api';
import { exchange } from './bridge/exchange';
import { buildRequest } from './bridge/request';
import { handlers } from './handlers';
import type { Context } from './handlers/context';
import { messageCarrier } from './carry';
import { Refusal, refusalOf, toResult } from './results';
import { limitPerTool } from './concurrency';

export type CallTool = (
  tool: Tool,
  args: Arguments,
  visitor: Visitor,
  signal: AbortSignal,
) => Promise<CallToolResult>;

const commonArguments = z.object({
  agent_id: field.name.optional(),
  project: z.string().optional(),
  request_id: z.string().optional(),
});

export function toolCaller(runtime: Runtime): CallTool {
  const apiFor = connectApi(runtime);
  const limited = limitPerTool();
  const withMessages = messageCarrier(runtime);

  async function run(tool: Tool, args: Arguments, visitor: Visitor, signal: AbortSignal): Promise<object> {
    const { caller, token } = visitor;
    requireRole(caller, tool.role, tool.name);
    const fault = tool.check(args);
    if (fault) throw new InvalidInputError(fault.message, fault);
    const { agent_id: agent, project = '', request_id } = validate(commonArguments, args);
    const requestId = request_id && digestOf(tool, args);

    const traceparent = currentTraceparent();
    // The services renew the claims of the agent that this names, or with `*` all those of the token.
    // An operator who only reads, and names nobody, is watching the agents and is none of them.
    const isWatching = !agent && tool.annotations?.readOnlyHint && hasRole(caller, 'operator');
    const headers = {
      ...(!isWatching && { 'steward-agent': agent ?? '*' }),
      ...(traceparent && { traceparent }),
    };
    const api = apiFor({ token, cluster: caller.cluster, headers: () => headers });
    if (tool.handler.type === 'http') {
      // No service hears of this call, and it is the agent's activity all the same.
      runtime.noteActivity(caller, headers['steward-agent']);
      return exchange(tool.handler, buildRequest(tool.handler, args, process.env), signal);
    }
    const guide: Context['guide'] = (task, options) =>
      runtime.peers(caller.cluster).guidance.guideTask({ task }, options);
    const context = { api, projects: runtime.projects, guide, caller, agent, project, requestId, signal };
    const handler = present(handlers[tool.handler.name]);
    return withMessages(await limited(tool.name, signal, () => handler(args as never, context)), context);
  }

  return async (tool, given, visitor, signal) => {
    const args = withDefaults(tool, given, visitor);
    const span = { parent: visitor.traceparent, attributes: { 'gen_ai.tool.name': tool.name } };
    try {
      return toResult(await inSpan(`tools/call ${tool.name}`, span, () => run(tool, args, visitor, signal)));
    } catch (err) {
      if (err instanceof StewardError) return toResult(refusalOf(err, args));
      if (!signal.aborted) runtime.log.error({ err, tool: tool.name }, 'unexpected error');
      const error = "an unexpected error occurred; the gateway's log has the cause";
      return toResult(new Refusal({ reason: 'internal', error }));
    }
  };
}

/** Models choose ids such as "1", and may share a token. So only the very same call is a repeat. */
function digestOf(tool: Tool, args: Arguments): string {
  const sorted = Object.keys(args)
    .sort()
    .map((name) => [name, args[name]]);
  return createHash('sha256')
    .update(JSON.stringify([tool.name, sorted]))
    .digest('base64url');
}

/** Some models send `null`, or an empty id, for each argument that they mean to leave out. */
function withDefaults(tool: Tool, given: Arguments, { caller, agent, project }: Visitor): Arguments {
  const isInternal = tool.handler.type === 'internal';
  const isUnset = (name: string, value: unknown) =>
    (value === null && (isInternal || Object.hasOwn(commonArguments.shape, name))) ||
    (value === '' && /^(\w+_id|project|branch|cursor)$/.test(name) && !tool.input.required.includes(name));
  return {
    ...(project && { project }),
    ...(agent && { agent_id: agent }),
    ...Object.fromEntries(Object.entries(given).filter(([name, value]) => !isUnset(name, value))),
    ...(caller.sessionId && { agent_id: caller.name }),
  };
}
