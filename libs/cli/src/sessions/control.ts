import { resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { isRefusal, present, RefusedError } from '@steward/api';
import { NotFoundError, type Agent, type Session, type Steward } from '@steward/sdk';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { count } from '../output/text';
import { answered, attach, watching } from './attach';
import { sessionOf, showTranscript, waitForEnd, withLogFlags } from './transcript';

export function addAgentSessionCommands(agent: Command, cli: Invocation): void {
  define(
    agent,
    'start',
    'Start a session of a director, a persistent worker or a steward. It runs on a runner, and outlives this terminal. For an agent that starts by itself, this undoes `agent stop`.',
    'steward agent start director',
    'steward agent start p-worker-1 --headless --prompt "Why does the build fail?"',
  )
    .argument('<name>', "the agent's name")
    .option('--prompt <text>', 'its first message')
    .option('--headless', 'end after that message has been answered')
    .option('--directory <path>', 'work in this folder of the runner, instead of a worktree')
    .action(async (name, { prompt, headless, directory }) => {
      const steward = await cli.project();
      const { workerMode, stewardFocus, stopped, provider, maxConcurrentTasks } =
        await steward.getAgent(name);
      if (maxConcurrentTasks === 0)
        throw new RefusedError(
          `${name} cannot start, as its --max-concurrent is 0. Run \`steward agent set ${name} --max-concurrent 1\`.`,
          { reason: 'agent_held' },
        );
      if (
        (workerMode === 'ephemeral' ||
          stewardFocus === 'merge' ||
          (stewardFocus && (stopped || !provider))) &&
        (prompt ?? headless ?? directory) === undefined
      ) {
        const started = await steward.updateAgent(name, { stopped: false });
        return cli.print(started, (it) =>
          it.hold ? `${it.name} is not stopped, but ${it.hold}` : `${it.name} is given work as it comes.`,
        );
      }
      const session = await steward.startSession(name, {
        mode: headless && 'headless',
        initialPrompt: prompt,
        workingDirectory: directory && resolve(directory),
      });
      cli.print(
        session,
        (it) =>
          `Started ${it.agent} (${it.id}). ${headless ? `Follow it with \`steward agent logs ${it.agent} --follow\`.` : `Talk to it with \`steward agent attach ${it.agent}\`.`}`,
      );
    });

  define(
    agent,
    'stop',
    "End an agent's sessions, and wait until their work is saved. Its tasks return to the pool, its runs are cancelled, a merge steward's gates and landings stop, and it gets no more until `agent start`.",
  )
    .argument('<name>', "the agent's name")
    .option('--no-wait', 'return once they have been asked to end')
    .action(async (name, { wait }) => {
      const steward = await cli.project();
      const asked = await steward.stopAgent(name);
      const sessions = wait ? await Promise.all(asked.map((session) => waitForEnd(steward, session))) : asked;
      const again = (await steward.getAgent(name)).stopped
        ? ` It gets no work until \`steward agent start ${name}\`.`
        : '';
      cli.print(
        sessions,
        (all) => `${wait ? 'Stopped' : 'Stopping'} ${count(all.length, 'session')} of ${name}.${again}`,
      );
    });

  define(
    agent,
    'attach',
    "Join an agent's running session: see its transcript, talk to it and answer its questions.",
    'steward agent attach director',
  )
    .argument('<name>', "the agent's name")
    .option('--task <id>', 'its session for this task')
    .action(async (name, { task }) => {
      const steward = await cli.project();
      const session = await sessionOf(steward, name, { taskId: task });
      if (session.status === 'ended')
        throw new RefusedError(
          `${name} is not running. See \`steward agent logs ${name}\`, or run \`steward agent start ${name}\`.`,
        );
      await attach(steward, session);
    });

  withLogFlags(
    define(
      agent,
      'logs',
      "Print the transcript of an agent's running session, or else of its last.",
      'steward agent logs e-worker-1 --follow',
    ).argument('<name>', "the agent's name"),
  )
    .option('--task <id>', 'its session for this task')
    .action(async (name, { task, ...flags }) => {
      const { id } = await sessionOf(await cli.project(), name, { taskId: task, wait: flags.follow });
      await showTranscript(cli, id, flags);
    });
}

export function addGoalCommand(program: Command, cli: Invocation): void {
  define(
    program,
    'goal',
    'Send a goal to the director, who turns it into tasks. Starts the director if it is not running.',
    'steward goal "Let users sign in with GitHub" --wait',
  )
    .argument('<goal>', 'what should come of it')
    .option('--director <name>', 'needed if the project has several and none is running')
    .option('--wait', "show the director's work until it has answered")
    .action(async (goal, flags) => {
      const steward = await cli.project();
      const session = await runningDirector(steward, flags.director);
      const { agent } = session;
      const message = await steward.sendMessage({ channel: `@${agent}`, kind: 'goal', content: goal });
      cli.print(
        message,
        () =>
          `Sent the goal to ${agent}.${flags.wait ? '' : ` Follow it with \`steward agent attach ${agent}\`.`}`,
      );
      if (!flags.wait) return;
      const show = (text: string) => void process.stderr.write(text);
      if (
        !(await watching(
          steward,
          session,
          show,
          (over) => answered(steward, agent, message.sequence, over),
          message.createdAt,
        ))
      )
        cli.answerNo();
    });
}

async function runningDirector(steward: Steward, named: string | undefined): Promise<Session> {
  const directors = (await steward.listAgents({ role: 'director' })).filter(
    ({ name }) => name === (named ?? name),
  );
  const find = async () =>
    (await steward.listSessions({ running: true })).find(
      ({ agent, kind }) => kind === 'interactive' && directors.some(({ name }) => name === agent),
    );
  return (
    (await find()) ??
    steward.startSession(onlyOne(directors, named).id).catch(async (error: unknown) => {
      const session = isRefusal(error, 'session_running') && (await find());
      if (session) return session;
      throw error;
    })
  );
}

function onlyOne(directors: Agent[], named: string | undefined): Agent {
  if (directors.length === 1) return present(directors[0]);
  throw new NotFoundError(
    directors.length > 1
      ? `this project has several directors: ${directors.map(({ name }) => name).join(', ')}. Pick one with --director.`
      : `this project has no director${named ? ` called "${named}"` : ''}. Register one: \`steward agent register ${named ?? 'director'} --role director --provider claude-code\`.`,
  );
}
