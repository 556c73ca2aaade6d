// An ACP program that follows a script in place of a model: see agent-script.ts.
// It speaks both protocols by hand, as the SDKs would treble its starting time.
import { spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const [scriptPath, ...lacks] = process.argv.slice(2);
const models = ['small', 'large'];
const session = { id: '', cwd: '', servers: [], resumed: false, model: models[0], costUsd: 0, results: {} };
let turn = { cancel: new AbortController(), usage: { inputTokens: 0, outputTokens: 0 } };

/** JSON-RPC over lines. */
function peer(input, output, handlers = {}) {
  const waiting = new Map();
  const write = (message) => output.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  createInterface({ input }).on('line', async (line) => {
    const { id, method, params, ...response } = JSON.parse(line);
    if (!method) return waiting.get(id)(response);
    try {
      if (!handlers[method]) throw refusal(-32601, `no method ${method}`);
      const result = await handlers[method](params);
      if (id !== undefined) write({ id, result });
    } catch ({ code, message, data }) {
      if (id !== undefined) write({ id, error: { code: Number(code) || -32603, message, data } });
    }
  });
  return (message) =>
    new Promise((done) => {
      write(message);
      if (message.id) waiting.set(message.id, done);
      else done();
    });
}

const refusal = (code, message, data) => Object.assign(new Error(message), { code, data });
const request = (method, params) => ({ id: randomUUID(), method, params });
const text = (value) => ({ type: 'text', text: value });
const update = (sessionUpdate, fields) =>
  toClient({
    method: 'session/update',
    params: { sessionId: session.id, update: { sessionUpdate, ...fields } },
  });

function overHttp({ url, headers: given }) {
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...Object.fromEntries(given.map(({ name, value }) => [name, value])),
  };
  return async (message) => {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    const response = await fetch(url, { method: 'POST', headers, body });
    const reply = await response.text();
    if (!response.ok) throw new Error(`HTTP ${response.status}: ${reply}`);
    if (response.headers.has('mcp-session-id'))
      headers['mcp-session-id'] = response.headers.get('mcp-session-id');
    return message.id && JSON.parse([...reply.matchAll(/^data: (.+)$/gm)].at(-1)?.[1] ?? reply);
  };
}

function overStdio({ command, args, env }) {
  const given = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  const child = spawn(command, args, {
    env: { PATH: process.env.PATH, ...given },
    stdio: ['pipe', 'pipe', 2],
  });
  return peer(child.stdout, child.stdin);
}

async function connectTools() {
  const server = session.servers.find(({ name }) => name === 'steward');
  if (!server) throw new Error('no MCP server is called steward');
  const send = server.type === 'http' ? overHttp(server) : overStdio(server);
  const clientInfo = { name: 'scripted-agent', version: '1' };
  await send(request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }));
  await send({ method: 'notifications/initialized' });
  return send;
}

async function useTool(call, as, act) {
  const toolCallId = randomUUID();
  await update('tool_call', { toolCallId, status: 'pending', ...call });
  const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
    kind,
    name: kind,
    optionId: kind,
  }));
  const { result } = await toClient(
    request('session/request_permission', { sessionId: session.id, toolCall: { toolCallId }, options }),
  );
  let status = 'completed';
  let output;
  try {
    if (result?.outcome.optionId !== 'allow_once') throw new Error('permission was refused');
    output = await act();
  } catch (error) {
    [status, output] = ['failed', error.message];
  }
  if (as) session.results[as] = parseIfJson(output.trim());
  await update('tool_call_update', {
    toolCallId,
    status,
    content: [{ type: 'content', content: text(output) }],
  });
}

function parseIfJson(output) {
  try {
    return /^[[{]/.test(output) ? JSON.parse(output) : output;
  } catch {
    return output;
  }
}

const steps = {
  async say({ say }) {
    const messageId = randomUUID();
    for (const chunk of [say].flat())
      await update('agent_message_chunk', { messageId, content: text(chunk) });
  },
  think: ({ think }) => update('agent_thought_chunk', { content: text(think) }),
  plan: ({ plan }) =>
    update('plan', { entries: plan.map((content) => ({ content, priority: 'medium', status: 'pending' })) }),
  run: ({ run, as }) =>
    useTool({ kind: 'execute', title: run, rawInput: { command: run } }, as, async () => {
      const child = spawn('/bin/sh', ['-c', run], {
        cwd: session.cwd,
        stdio: ['ignore', 'pipe', 'pipe'],
        signal: turn.cancel.signal,
      });
      let output = '';
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
      const [status] = await once(child, 'close');
      if (status !== 0) throw new Error(`${output}exit status ${status}`);
      return output;
    }),
  edit({ edit, text: content }) {
    const path = resolve(session.cwd, edit);
    return useTool({ kind: 'edit', title: `Write ${edit}`, locations: [{ path }] }, undefined, () => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      return '';
    });
  },
  tool: ({ tool, args = {}, as }) =>
    useTool({ kind: 'other', title: `mcp__steward__${tool}`, rawInput: args }, as, async () => {
      session.tools ??= await connectTools();
      const { result, error } = await session.tools(request('tools/call', { name: tool, arguments: args }));
      const output = error?.message ?? result.content.map((block) => block.text).join('\n');
      if (error || result.isError) throw new Error(output);
      return result.structuredContent ? JSON.stringify(result.structuredContent) : output;
    }),
  usage({ usage: { inputTokens = 0, outputTokens = 0, costUsd = 0 } }) {
    turn.usage.inputTokens += inputTokens;
    turn.usage.outputTokens += outputTokens;
    session.costUsd += costUsd;
    writeFileSync(sessionFile(), String(session.costUsd));
    return reportCost();
  },
  fail({ fail, resetsInMs }) {
    if (fail === 'junk') return new Promise(() => console.log('Segmentation fault?'));
    if (fail === 'crash')
      return new Promise(() => process.stderr.write('out of cheese\n', () => process.exit(3)));
    if (fail === 'not-logged-in') throw refusal(-32000, 'Authentication required');
    if (fail === 'error') throw refusal(-32603, 'the model is overloaded');
    const resetsAt = resetsInMs === undefined ? undefined : new Date(Date.now() + resetsInMs);
    throw refusal(-32603, 'You have hit your limit', { errorKind: 'rate_limit', resetsAt });
  },
  hang: ({ hang }) =>
    hang === 'until-cancelled' ? once(turn.cancel.signal, 'abort') : new Promise(() => {}),
  async waitFor({ waitFor }) {
    while (!existsSync(resolve(session.cwd, waitFor)) && !turn.cancel.signal.aborted) await sleep(20);
  },
};

/** A string that is one placeholder takes the value's own type. */
function fill(step) {
  const scope = { ...process.env, ...session.results };
  function lookUp(path) {
    const value = path.split('.').reduce((parent, key) => parent?.[key], scope);
    if (value === undefined)
      throw new Error(`the script has no value for {{${path}}}: ${JSON.stringify(session.results)}`);
    return value;
  }
  return JSON.parse(JSON.stringify(step), (key, value) => {
    if (typeof value !== 'string') return value;
    const whole = !(key in steps) && /^{{([\w.]+)}}$/.exec(value);
    const spell = (found) => (typeof found === 'string' ? found : JSON.stringify(found));
    return whole ? lookUp(whole[1]) : value.replace(/{{([\w.]+)}}/g, (_, path) => spell(lookUp(path)));
  });
}

/** Each use is a file that only one process can create. */
function takeUse(rule) {
  if (rule.times === undefined) return true;
  const name = createHash('sha1').update(JSON.stringify(rule)).digest('hex');
  for (let use = 0; use < rule.times; use++) {
    try {
      writeFileSync(`${scriptPath}.used-${name}-${use}`, '', { flag: 'wx' });
      return true;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
  }
  return false;
}

async function follow(prompt) {
  for (const rule of JSON.parse(readFileSync(scriptPath, 'utf8'))) {
    const { when = '', atStart = false } = rule;
    if (atStart !== (prompt === undefined)) continue;
    const match =
      typeof when === 'string'
        ? (prompt ?? '').includes(when) && [when]
        : new RegExp(when.source, when.flags).exec(prompt);
    if (!match || !takeUse(rule)) continue;
    session.results.match = match;
    for (const step of rule.do) {
      if (!turn.cancel.signal.aborted)
        await steps[Object.keys(steps).find((name) => name in step)](fill(step));
    }
    return;
  }
}

/** As in pids.ts. */
function noteOfProcess() {
  if (process.platform !== 'linux') return String(process.pid);
  const start = readFileSync('/proc/self/stat', 'utf8').split(' ')[21];
  return `${process.pid} ${readlinkSync('/proc/self/ns/pid')} ${start}`;
}

const sessionFile = (id = session.id) => `${scriptPath}.session-${id}`;
const reportCost = () =>
  update('usage_update', { used: 0, size: 1, cost: { amount: session.costUsd, currency: 'USD' } });
const configOptions = () => [
  {
    id: 'model',
    name: 'Model',
    category: 'model',
    type: 'select',
    currentValue: session.model,
    options: models.map((value) => ({ value, name: value })),
  },
];

const toClient = peer(process.stdin, process.stdout, {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: !lacks.includes('load'),
      mcpCapabilities: { http: !lacks.includes('http') },
    },
  }),
  async 'session/new'({ cwd, mcpServers }) {
    Object.assign(session, { id: randomUUID(), cwd, servers: mcpServers });
    await follow();
    writeFileSync(sessionFile(), '0');
    return { sessionId: session.id, configOptions: configOptions() };
  },
  async 'session/load'({ sessionId: id, cwd, mcpServers }) {
    if (!existsSync(sessionFile(id))) throw refusal(-32002, 'no such session');
    const costUsd = Number(readFileSync(sessionFile(id), 'utf8'));
    Object.assign(session, { id, cwd, servers: mcpServers, resumed: true, costUsd });
    await follow();
    await steps.say({ say: 'replayed history' });
    await reportCost();
    return { configOptions: configOptions() };
  },
  'session/set_mode': () => ({}),
  'session/set_config_option'({ value }) {
    if (!models.includes(value)) throw refusal(-32602, 'unknown model');
    session.model = value;
    return { configOptions: configOptions() };
  },
  async 'session/prompt'({ prompt }) {
    const { id: sessionId, resumed, model, cwd } = session;
    const said = prompt.map((block) => block.text).join('\n');
    const logged = {
      text: said,
      sessionId,
      resumed,
      model,
      cwd,
      taskId: process.env.STEWARD_TASK_ID,
      pid: process.pid,
      process: noteOfProcess(),
    };
    appendFileSync(`${scriptPath}.log`, `${JSON.stringify(logged)}\n`);
    turn = { cancel: new AbortController(), usage: { inputTokens: 0, outputTokens: 0 } };
    await follow(said);
    return { stopReason: turn.cancel.signal.aborted ? 'cancelled' : 'end_turn', usage: turn.usage };
  },
  'session/cancel': () => turn.cancel.abort(),
});
process.stdin.on('end', () => process.exit());
