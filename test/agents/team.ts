import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll } from '@jest/globals';
import { findSandbox } from '@steward/process';
import { run, useStack, until, type TestProject } from '../harness';
import { agentEnvironment } from './environment';
import type { Rule, Step, Turn } from './model/script';
import { startModel } from './model/server';

/** One stack for a file, whose runner has the three real programs, logged in to one scripted model. */
export async function useTeam() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-homes-')));
  const model = await startModel();
  const bubblewrap = await findSandbox();
  const tools = bubblewrap.outcome === 'found' ? [dirname(bubblewrap.program)] : [];

  /** The environment of a user who has never started the programs. */
  function newUser(): Record<string, string> {
    const env = agentEnvironment(mkdtempSync(join(dir, 'home-')), model.url);
    return { ...env, PATH: [env.PATH, ...tools].join(delimiter) };
  }

  const stack = useStack({ env: newUser() });
  afterAll(() => model.stop().finally(() => rmSync(dir, { recursive: true })));

  /** Scripts the model for the agent of this name, which no other test may use. */
  function script(name: string, rules: Rule[]) {
    const within = `Your name is \`${name}\``;
    model.rules.push(...rules.map((rule) => ({ ...rule, within })));
    return {
      requests: () => model.requests.filter(({ text }) => text.includes(within)),
      /** Puts a rule ahead of the others. */
      prefer: (rule: Rule) => model.rules.unshift({ ...rule, within }),
    };
  }

  return { stack, newUser, script };
}

/** Calls one of our tools for the task that the model was given. */
export function call(tool: string, args = {}) {
  return ({ request }: Turn): Step => {
    const said = [request.system, ...request.conversation.map(({ text }) => text)].join('\n');
    const agent_id = /Your name is `(.+?)`/.exec(said)![1];
    return { tool, args: { agent_id, task_id: /## Task id\s+(\S+)/.exec(said)?.[1], ...args } };
  };
}

export const finish = [{ run: 'git add -A && git commit -qm "Do the work"' }, call('acs_release_work')];

/** The command lines of the project's agents and of whatever they started, all of which inherit its id. */
export async function processesOf({ id }: TestProject) {
  const { stdout } = await run('ps', ['axeww', '-o', 'args=']);
  return stdout
    .split('\n')
    .flatMap((line) => (line.includes(`STEWARD_PROJECT=${id}`) ? line.slice(0, 200) : []));
}

/** Waits until this many sessions have ended and none runs, and returns them, oldest first. */
export function endedSessions({ steward }: TestProject, count: number) {
  const ended = async () => {
    const sessions = await steward.listSessions();
    return (
      sessions.length >= count && sessions.every(({ status }) => status === 'ended') && sessions.reverse()
    );
  };
  return until(`${count} sessions have ended`, ended, 300_000) as ReturnType<typeof steward.listSessions>;
}
