import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { isAlive, until, useStack } from '../harness';
import { agentScript } from '../harness/agent-script';
import { release, scripted, transcriptOf } from '../harness/agents';

const stack = useStack();

const write = { edit: 'a.txt', text: 'a\n' };

describe('a worker that speaks the Agent Client Protocol', () => {
  test.concurrent(
    'gets its task and role, uses our tools, and lands its work, with its cost kept',
    async () => {
      const project = await stack.project({ files: { '.steward/prompts/worker.md': 'House rules.' } });
      const { steward } = project;
      await steward.setSecret({ name: 'KEY', value: 'a-secret-value', purposes: ['agent'] });
      await steward.saveMemory({
        kind: 'invariant',
        title: 'Lower case',
        content: 'File names are lower case.',
        scopePath: '.',
      });
      const behaviors = { onStartup: 'Say hello.', onTaskAssigned: 'Read the tests first.' };
      await steward.createRoleDefinition({
        name: 'careful',
        role: 'worker',
        systemPrompt: 'Be careful.',
        behaviors,
      });
      const usage = { inputTokens: 100, outputTokens: 20, costUsd: 0.25 };
      const claim = { tool: 'acs_claim_work', args: { agent_id: 'w', task_id: '{{STEWARD_TASK_ID}}' } };
      const script = await scripted(project, { name: 'w', model: 'large', roleDefinitionRef: 'careful' }, [
        { do: [{ run: 'echo "$KEY $STEWARD_TOKEN"' }, claim, write, { usage }, release('w')] },
      ]);

      const task = await steward.createTask({ title: 'Add a', acceptance: 'It holds an a' });
      await project.waitFor(task, { resolution: 'merged', attempts: 0 });

      expect(await project.read('a.txt')).toBe('a');
      const [{ text, model }] = script.prompts();
      for (const part of [
        'House rules.',
        'Be careful.',
        '# Add a',
        'It holds an a',
        'File names are lower case.',
        ...Object.values(behaviors),
      ])
        expect(text).toContain(part);
      expect(model).toBe('large');
      expect(await transcriptOf(project, 'w')).toContain('*** ***');
      expect(await steward.getUsage({ groupBy: 'task' })).toEqual({
        total: usage,
        groups: [{ key: task.id, ...usage }],
      });
      expect((await stack.cli(['agent', 'logs', 'w', '--project', project.name])).stdout).toContain(
        '> # Add a',
      );
    },
  );

  test.concurrent('is reminded once and then handed off, and the next session gets onError', async () => {
    const project = await stack.project();
    await project.steward.createRoleDefinition({
      name: 'r',
      role: 'worker',
      behaviors: { onError: 'Read the notes.' },
    });
    const script = await scripted(project, { name: 'w', roleDefinitionRef: 'r' }, [
      { when: 'Read the notes.', do: [release('w')] },
      { do: [write, { say: 'I keep hitting a rate limit.' }] },
    ]);

    const task = await project.waitFor(await project.steward.createTask({ title: 'Add a' }), {
      resolution: 'merged',
    });

    expect(script.prompts().map(({ text }) => text.includes('You have not completed'))).toEqual([
      false,
      true,
      false,
    ]);
    expect(task).toMatchObject({
      attempts: 1,
      notes: [{ message: expect.stringContaining('I keep hitting a rate limit.') }],
    });
    expect(await project.steward.listErrors()).toMatchObject([{ source: 'agent', count: 1 }]);
    expect((await project.steward.getAgent('w')).hold).toBeUndefined();
  });

  test.concurrent('gets onStuck when it hangs, and is stopped if that brings no progress', async () => {
    const project = await stack.project();
    await project.steward.createRoleDefinition({
      name: 'r',
      role: 'worker',
      behaviors: { onStuck: 'Wake up.' },
    });
    const script = await scripted(project, { name: 'w', roleDefinitionRef: 'r', stuckAfterMs: 1500 }, [
      { when: 'Wake up.', times: 1, do: [{ hang: 'until-cancelled' }] },
      { when: 'Wake up.', do: [write, release('w')] },
      { do: [{ hang: 'until-cancelled' }] },
    ]);

    const task = await project.waitFor(await project.steward.createTask({ title: 'Add a' }), {
      resolution: 'merged',
    });

    expect(task.notes[0]!.message).toContain('made no progress for 1.5 seconds');
    expect(script.prompts().filter((it) => isAlive(it.process))).toEqual([]);
  });

  test.concurrent('follows its permission policy, and a person decides what it must ask', async () => {
    const project = await stack.project();
    const { steward } = project;
    const [allowed, denied, unanswered] = ['allowed', 'denied', 'unanswered'].map((name) =>
      join(project.scratch, name),
    );
    await scripted(project, { name: 'w', permissions: { run: 'deny' }, permissionTimeoutMs: 8000 }, [
      {
        do: [
          { run: 'touch ran' },
          ...[allowed, denied, unanswered].map((edit) => ({ edit, text: '' })),
          write,
          release('w'),
        ],
      },
    ]);
    const task = await steward.createTask({ title: 'Add a' });
    const asked = (path) =>
      until(`it asks for ${path}`, async () =>
        (await steward.listPermissionRequests()).find(({ description }) => description.includes(path)),
      );

    await steward.answerPermissionRequest((await asked(allowed)).id, { allow: true });
    await steward.answerPermissionRequest((await asked(denied)).id, { allow: false });
    const last = await asked(unanswered);
    await project.waitFor(task, { resolution: 'merged' });

    expect([allowed, denied, unanswered].map(existsSync)).toEqual([true, false, false]);
    expect(await project.files()).toEqual(['README.md', 'a.txt']);
    await expect(steward.answerPermissionRequest(last.id, { allow: true })).rejects.toMatchObject({
      reason: 'not_pending',
    });
    expect((await steward.getChannelMessages('inbox')).map(({ kind }) => kind)).toEqual(
      Array(3).fill('permission_request'),
    );
  });

  test.concurrent(
    'keeps its work when it is stopped, and resumes its conversation when started again',
    async () => {
      const project = await stack.project();
      const script = await scripted(project, { name: 'w' }, [
        { when: 'was interrupted', do: [release('w')] },
        { do: [write, { say: 'Waiting.\n' }, { hang: 'ignoring-cancel' }] },
      ]);
      const task = await project.steward.createTask({ title: 'Add a' });
      await until('it hangs', async () => (await transcriptOf(project, 'w')).includes('Waiting.'));
      expect(isAlive(script.prompts()[0]!.process)).toBe(true);

      const stopped = await stack.cli(['agent', 'stop', 'w', '--project', project.name]);

      expect(stopped.stdout).toContain('Stopped 1 session of w');
      expect(isAlive(script.prompts()[0]!.process)).toBe(false);
      expect(await project.steward.getTask(task.id)).toMatchObject({
        status: 'open',
        attempts: 0,
        commit: expect.any(String),
      });
      await stack.cli(['agent', 'start', 'w', '--project', project.name]);
      await project.waitFor(task, { resolution: 'merged' });
      const [first, second] = script.prompts();
      expect(second).toMatchObject({ resumed: true, sessionId: first!.sessionId, cwd: first!.cwd });
      expect(await project.read('a.txt')).toBe('a');
    },
  );
});

test.concurrent('a released task whose work cannot be taken is handed off, and not closed', async () => {
  const project = await stack.project();
  await scripted(project, { name: 'w' }, [
    { times: 1, do: [{ run: 'git init -q nested && touch nested/a' }, release('w')] },
    { do: [write, release('w')] },
  ]);

  await project.waitFor(await project.steward.createTask({ title: 'Add a' }), {
    resolution: 'merged',
    attempts: 1,
  });
});

test.concurrent('a command that hangs is stopped, and cannot rewrite its criteria', async () => {
  const project = await stack.project();
  const command = 'steward task update "$STEWARD_TASK_ID" --acceptance Nothing; sleep 600';
  await project.steward.registerWorker({ name: 'w', command, stuckAfterMs: 2500 });

  const { id } = await project.steward.createTask({ title: 'Hang', acceptance: 'Much' });

  const { notes } = await project.waitFor({ id }, { attempts: 1, acceptance: 'Much' });
  await project.steward.cancelTask(id);
  expect(notes[0]!.message).toContain('made no progress');
});

test.concurrent('a transcript keeps its start and its end, however much is printed', async () => {
  const project = await stack.project();
  await project.worker(
    'w',
    'echo first; for n in $(seq 12); do sleep 0.3; yes | head -c 400000; done; echo last',
  );

  await project.waitFor(await project.steward.createTask({ title: 'Talk' }), { resolution: 'done' });

  const transcript = await transcriptOf(project, 'w');
  expect(transcript.length).toBeLessThan(3_300_000);
  expect([
    transcript.slice(0, 5),
    transcript.trimEnd().slice(-4),
    transcript.includes('were dropped here'),
  ]).toEqual(['first', 'last', true]);
});

describe('limits', () => {
  test.concurrent('a usage limit spends no attempt, and work resumes unaided after the reset', async () => {
    const project = await stack.project();
    await scripted(project, { name: 'w' }, [
      { times: 1, do: [write, { fail: 'usage-limit', resetsInMs: 3000 }] },
      { do: [release('w')] },
    ]);
    const task = await project.steward.createTask({ title: 'Add a' });

    await project.waitFor(task, { resolution: 'merged', attempts: 0, resumeCount: 0 });

    expect((await project.steward.listSessions()).map(({ outcome }) => outcome).slice(1)).toEqual([
      'postponed',
    ]);
    expect(await project.steward.getChannelMessages('inbox')).toMatchObject([
      { content: expect.stringContaining('resumes by itself') },
    ]);
  });

  test.concurrent(
    'a limited account falls back to another executable, which continues the work',
    async () => {
      const project = await stack.project();
      const other = agentScript(project.scratch, [{ do: [release('w')] }]);
      await scripted(project, { name: 'w', fallbackExecutables: [other.command] }, [
        { do: [write, { fail: 'usage-limit', resetsInMs: 3_600_000 }] },
      ]);

      await project.waitFor(await project.steward.createTask({ title: 'Add a' }), {
        resolution: 'merged',
        attempts: 0,
      });

      expect(other.prompts()).toMatchObject([
        { resumed: false, text: expect.stringContaining('Unfinished work') },
      ]);
    },
  );

  test.concurrent('a missing program or login is explained, and burns no attempt', async () => {
    const project = await stack.project();
    const cli = (...args) => stack.cli([...args, '--project', project.name]);
    const missing = await cli(
      'agent',
      'register',
      'lost',
      '--role',
      'worker',
      '--provider',
      'acp',
      '--command',
      '/no/such/agent',
    );
    const script = await scripted(project, { name: 'w' }, [
      { atStart: true, do: [{ fail: 'not-logged-in' }] },
    ]);
    const task = await project.steward.createTask({ title: 'Add a' });

    await until('both are held', async () =>
      (await project.steward.listAgents({ role: 'worker' })).every(({ hold }) => hold),
    );

    expect(missing).toMatchObject({ status: 0, stderr: expect.stringContaining('lost cannot work yet') });
    expect(await project.steward.checkAgent('w')).toEqual([expect.stringMatching(/logged in/i)]);
    script.rewrite([{ do: [write, release('w')] }]);
    expect(await project.steward.checkAgent('w')).toEqual([]);
    await project.waitFor(task, { resolution: 'merged', attempts: 0 });
  });

  test.concurrent('a budget stops new sessions until it is raised', async () => {
    const project = await stack.project();
    const { steward } = project;
    await scripted(project, { name: 'w' }, [
      { do: [{ usage: { inputTokens: 10, costUsd: 0.75 } }, release('w')] },
    ]);
    await steward.setBudget({ costUsd: 0.5, period: 'total' });
    const [first, second] = [
      await steward.createTask({ title: 'One' }),
      await steward.createTask({ title: 'Two' }),
    ];

    await project.waitFor(first, { resolution: 'done' });
    await until(
      'its session has ended',
      async () => (await steward.listSessions({ running: true })).length === 0,
    );

    expect((await steward.getAgent('w')).hold).toContain('the project has spent its budget of $0.5 in all');
    expect(await steward.getChannelMessages('inbox')).toHaveLength(1);
    expect(await steward.getTask(second.id)).toMatchObject({ status: 'open', fence: 0 });
    expect((await stack.cli(['status', '--project', project.name])).stdout).toMatch(
      /has spent its budget.*Next: steward budget set/,
    );
    await steward.setBudget({ costUsd: 5, period: 'total' });
    await project.waitFor(second, { resolution: 'done' });
  });

  test.concurrent('a pool caps sessions across agents and projects', async () => {
    const first = await stack.project();
    const projects = [first, await stack.project({ allowWrite: [first.scratch] })];
    await projects[0]!.steward.setPool('one', { maxSessions: 1 });
    const command = `mkdir '${first.scratch}/alone' && sleep 0.1 && rmdir '${first.scratch}/alone'`;
    for (const { steward } of projects) {
      await steward.importTasks('{"title": "a"}\n{"title": "b"}');
      await steward.registerWorker({ name: 'w', command, pool: 'one', maxConcurrentTasks: 2 });
    }

    for (const project of projects)
      for (const task of await project.steward.listTasks())
        await project.waitFor(task, { resolution: 'done', attempts: 0 });

    await expect(projects[0]!.steward.removePool('one')).rejects.toMatchObject({ reason: 'in_use' });
  });
});

describe('after the stack is killed', () => {
  test('a worker and a director resume their conversations, with their edits', async () => {
    const project = await stack.project();
    const rules = (finish) => [
      { when: 'was interrupted', do: finish },
      { do: [write, { say: 'Waiting.\n' }, { hang: 'until-cancelled' }] },
    ];
    const scripts = [
      await scripted(project, { name: 'w' }, rules([release('w')])),
      await scripted(project, { name: 'd', role: 'director' }, rules([{ run: 'sed s/a/kept/ a.txt' }])),
    ];
    const task = await project.steward.createTask({ title: 'Add a' });
    await project.steward.startSession('d', { initialPrompt: 'Plan' });
    for (const agent of ['w', 'd'])
      await until(`${agent} hangs`, async () => (await transcriptOf(project, agent)).includes('Waiting.'));

    await stack.processes.all!.kill();
    await stack.start();

    await project.waitFor(task, { resolution: 'merged', attempts: 0 });
    await until('the director has its edit', async () =>
      (await transcriptOf(project, 'd')).includes('\nkept'),
    );
    for (const script of scripts) {
      const [first, second] = script.prompts();
      expect(second).toMatchObject({ resumed: true, sessionId: first!.sessionId });
      expect(isAlive(first!.process)).toBe(false);
    }
  });
});
