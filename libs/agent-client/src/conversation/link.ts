import { client, RequestError } from '@agentclientprotocol/sdk';
import type { ConversationOptions, Obstacle } from '../contract';
import { commandLine } from '../program/command-line';
import { launch, type RunningProgram } from '../program/launch';
import { loginKeys } from '../program/login';
import { toObstacle } from '../program/obstacles';
import type { Quirks, Trouble } from '../providers/provider';
import { providerTable } from '../providers/table';
import { confine, type Confined } from '../sandbox/confine';
import { networkAdvice } from '../sandbox/unreachable';
import { createAsker } from './permissions';
import { createScrub } from './scrub';
import { createTranscript, type Transcript } from './transcript';
import { readError } from './trouble';
import { createMeter, type Meter } from './usage';

export interface Turn {
  /** Aborts when the turn is interrupted or over. */
  over: AbortSignal;
  wasRefused: boolean;
  block(trouble: Trouble): void;
}

/** A running program whose updates and questions reach the caller. */
export interface Link extends RunningProgram {
  title: string;
  quirks: Quirks;
  transcript: Transcript;
  meter: Meter;
  /** Until the first turn, updates are history. */
  state: { replaying: boolean; hasHistory: boolean; turn?: Turn };
  describe(trouble: Trouble): Obstacle;
  /** Adds what the sandbox knows of an obstacle. */
  diagnose(obstacle: Obstacle): Promise<Obstacle>;
  /** Why a request failed. */
  explain(error: unknown): Promise<Obstacle>;
}

export async function link(options: ConversationOptions): Promise<Link | Obstacle> {
  const confined = await confine(options.program, options.process, (text) =>
    options.onEntry({ kind: 'notice', text }),
  );
  const linked = await start({ ...options, process: confined.process }, confined).catch(
    async (error: unknown) => {
      await confined.release();
      throw error;
    },
  );
  if ('outcome' in linked) await confined.release();
  return linked;
}

async function start(options: ConversationOptions, { api, release }: Confined): Promise<Link | Obstacle> {
  const provider = providerTable[options.program.provider];
  const { title } = provider;
  const line = commandLine(options.program, options.process.env);
  if ('outcome' in line) return line;

  const state: Link['state'] = { replaying: true, hasHistory: false };
  const quirks: Quirks =
    (await provider.quirks?.({
      options,
      env: line.env,
      notice: (text) => state.turn && transcript.notice(text),
      block: (trouble) => state.turn?.block(trouble),
    })) ?? {};
  const keys = loginKeys(options.program.provider, line.env);
  const secrets = [...options.secrets, ...keys, ...(quirks.secrets ?? []), options.mcp?.token ?? ''];
  const scrub = createScrub(secrets);
  let hasAnswered = false;
  const transcript = createTranscript(secrets, (entry) => {
    hasAnswered ||= entry.kind !== 'notice';
    options.onEntry(entry);
  });
  const meter = createMeter(quirks, (usage) => options.onUsage(usage));
  const ask = createAsker({ options, quirks, transcript, scrub });

  const app = client({ name: 'steward' })
    .onRequest('session/request_permission', ({ params, signal }) => ask(params, signal, state.turn))
    .onNotification('*', ({ method, params }) => quirks.hear?.(method, params))
    .onNotification('session/update', ({ method, params }) => {
      quirks.hear?.(method, params);
      meter.accept(params.update, state.replaying);
      if (!state.replaying) transcript.accept(params.update);
      else if (params.update.sessionUpdate.endsWith('message_chunk')) state.hasHistory = true;
    });
  const args = options.program.command ? line.args : [...line.args, ...(quirks.args ?? [])];
  const program = await launch({
    title,
    line: { program: line.program, args, env: { ...line.env, ...quirks.env, PATH: line.env.PATH } },
    process: { ...options.process, publish: quirks.port },
    app,
    scrub,
    onLog: (text) => quirks.readLog?.(text),
    onEnd: release,
  });

  const describe = (trouble: Trouble) =>
    toObstacle({ ...trouble, said: scrub(trouble.said, 2000) }, options.program, line.env.PATH);
  async function explain(error: unknown): Promise<Obstacle> {
    if (!(error instanceof RequestError) || program.gone.aborted)
      return program.end(`gave an answer that cannot be used: ${scrub(String(error), 1000)}`);
    const trouble = readError(error);
    return describe(quirks.review?.(trouble) ?? trouble);
  }
  async function diagnose(obstacle: Obstacle): Promise<Obstacle> {
    const refused = program.refusedHosts();
    // An unknown program's errors cannot be read, but one that never answered most likely lacked its model.
    const isCutOff = obstacle.outcome === 'failed' && !provider.needs && !hasAnswered && refused.length > 0;
    if (!options.process.sandbox || (obstacle.outcome !== 'unreachable' && !isCutOff)) return obstacle;
    return { outcome: 'unreachable', message: `${obstacle.message} ${await networkAdvice(api, refused)}` };
  }
  return { ...program, title, quirks, transcript, meter, state, describe, diagnose, explain };
}
