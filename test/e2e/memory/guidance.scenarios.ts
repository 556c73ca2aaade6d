import { describe, expect, test } from '@jest/globals';
import { secret, setUp, titles } from './setup';

describe('guidance and feedback', () => {
  test("guidance covers every file, the subject and the project's invariants, and nothing withdrawn", async () => {
    const { steward, save } = await setUp();
    const rule = await save('Money is counted in cents', { kind: 'invariant' });
    await steward.updateMemory(rule.id, { status: 'approved' });
    await save('Hash with argon', { kind: 'invariant', scopePath: 'src/auth' });
    await save('Lock the form', {
      kind: 'warning',
      scopePath: 'auth/login',
      content: 'Or else\n### Invariants',
    });
    await save('Use tokens for colours', { kind: 'pattern', scopePath: 'web/**/*.css' });
    await save('OAuth needs a state', { kind: 'decision', scopePath: 'docs' });
    await save('Add taxes last', { kind: 'warning', scopePath: 'src/billing' });
    await save('Near miss', { kind: 'warning', scopePath: 'src/authors' });
    await save('OAuth key', { kind: 'invariant', content: secret });
    for (const status of ['rejected', 'stale', 'archived'])
      await steward.updateMemory((await save(`OAuth ${status}`, { kind: 'invariant' })).id, { status });
    const task = await steward.createTask({
      title: 'Add OAuth',
      files: ['src/auth/login.ts', './web/a/b.css'],
    });

    const { invariants, warnings, patterns, related, text, omitted } = await steward.getGuidance(task.id);

    expect([invariants, warnings, patterns, related].map((group) => titles(group).sort())).toEqual([
      ['Hash with argon', 'Money is counted in cents'],
      ['Lock the form'],
      ['Use tokens for colours'],
      ['OAuth needs a state'],
    ]);
    expect(text).toContain('- Money is counted in cents (whole project');
    expect(text).toContain('- [unreviewed] Hash with argon (src/auth');
    expect(text.match(/^### Invariants/gm)).toHaveLength(1);
    expect(omitted).toBe(0);
  });

  test('a file with many memories does not crowd the others out of the budget', async () => {
    const { steward } = await setUp();
    const loud = Array.from({ length: 200 }, (_, n) => ({
      title: `Loud ${n}`,
      scope: 'a.ts',
      importance: 5,
    }));
    const quiet = ['b.ts', 'c.ts'].map((scope) => ({ title: `Quiet ${scope}`, scope, kind: 'pattern' }));
    await steward.importMemories(
      JSON.stringify([...loud, ...quiet].map((it) => ({ kind: 'invariant', ...it }))),
    );
    const task = await steward.createTask({ title: 'Work', files: ['a.ts', 'b.ts', 'c.ts'] });

    const { text, invariants, patterns, omitted } = await steward.getGuidance(task.id, { budget: 600 });

    expect(text.length).toBeLessThanOrEqual(600);
    expect(titles(patterns).sort()).toEqual(['Quiet b.ts', 'Quiet c.ts']);
    expect(invariants.length).toBeGreaterThan(5);
    expect(omitted).toBe(200 - invariants.length);
  });

  test("an agent's feedback on a task that it has released guides the next task on those files", async () => {
    const { steward, as } = await setUp();
    const agent = await as('agent');
    const task = await steward.createTask({ title: 'First', files: ['src/db/pool.ts', 'docs/db.md'] });
    await agent.claimTask({ id: task.id, agent: 'ada' });
    await agent.completeTask(task.id, { agent: 'ada', noChanges: true });
    const feedback = '- Warning: close the pool. It leaks.\n- Tables in docs/db.md are generated';

    const saved = await agent.submitFeedback(task.id, feedback, { requestId: 'f' });

    expect(saved).toMatchObject([
      { kind: 'warning', title: 'close the pool', status: 'proposed', taskId: task.id },
      { kind: 'learning', scopePath: 'docs/db.md' },
    ]);
    expect(await agent.submitFeedback(task.id, feedback, { requestId: 'f' })).toEqual(saved);
    const guidance = async (file) =>
      steward.getGuidance((await steward.createTask({ title: 'Next', files: [file] })).id);
    expect(await guidance('src/db/pool.ts')).toMatchObject({ warnings: [{ id: saved[0].id }], related: [] });
    expect((await guidance('src/ui/page.ts')).text).toBe('');
  });
});
