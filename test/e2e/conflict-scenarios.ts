import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { until, waitFor, type useCluster } from '../harness';
import { release, scripted } from '../harness/agents';

export function conflictScenarios(stack: ReturnType<typeof useCluster>) {
  describe('work that will conflict', () => {
    test('is told once to both workers and to people, costs no further run, and is cleared', async () => {
      // Snapshots are taken four times as often as this.
      const project = await stack.project({ stuckAfterMs: 8000 });
      const { steward } = project;
      await steward.pauseQueue();
      await project.worker(
        'script',
        `echo run >> "$SCRATCH/runs"; echo mine > README.md
        until [ -e "$SCRATCH/stop" ]; do echo x >> log; sleep 0.5; done`,
      );
      const first = await steward.createTask({ title: 'First' });
      await project.waitFor(first, { status: 'in_progress' });
      const agent = await scripted(project, { name: 'model', stuckAfterMs: 20_000 }, [
        {
          when: 'will conflict',
          do: [
            { edit: 'README.md', text: 'Example\n' },
            { edit: 'b', text: '' },
            { waitFor: join(project.scratch, 'go') },
            release('model'),
          ],
        },
        { do: [{ edit: 'README.md', text: 'theirs\n' }, { hang: 'until-cancelled' }] },
      ]);
      const second = await steward.createTask({ title: 'Second' });
      const conflictsOf = async ({ id }) => (await steward.getTask(id)).conflictsWith;

      await until('the agent is warned', () => agent.prompts().length === 2);
      await until(
        'the command is warned',
        async () => (await steward.getTask(first.id)).messages[0]?.deliveredAt,
      );
      expect(await conflictsOf(first)).toEqual([{ id: second.id, files: ['README.md'] }]);
      expect(agent.prompts()[1]!.text).toContain(`${first.id} "First" (script), in "README.md"`);

      await until('it no longer holds', async () => (await conflictsOf(first)).length === 0);
      await Promise.all(['stop', 'go'].map(project.release));
      for (const task of [first, second]) {
        const { messages } = await project.waitFor(task, { status: 'review', fence: 1 });
        expect(messages.map(({ kind }) => kind)).toEqual(['warning']);
      }
      expect(await readFile(join(project.scratch, 'runs'), 'utf8')).toBe('run\n');
      expect(agent.prompts()).toHaveLength(2);
      const messages = await steward.getChannelMessages('inbox');
      expect(messages.filter(({ content }) => content.includes('will conflict'))).toHaveLength(1);
    });

    test('waits while a task of its priority can keep clear of locks and submitted changes', async () => {
      const project = await stack.project();
      const { steward } = project;
      await steward.pauseQueue();
      const one = await project.submit({ 'src/a.ts': '1' });
      await project.submit({ 'src/a.ts': '2' });
      const held = await steward.createTask({ title: 'Held' });
      await steward.claimTask({ id: held.id, agent: 'outside' });
      await steward.acquireLocks(held.id, ['docs'], { agent: 'outside' });
      await until(
        'the two are compared',
        async () => (await steward.getTask(one.id)).conflictsWith.length > 0,
      );
      expect((await stack.cli(['task', 'show', one.id])).stdout).toMatch(
        /Will conflict with\s+t-\w+ +src\/a\.ts/,
      );
      for (const title of ['Edit src/a.ts', 'Edit docs/b.md', 'Edit src/c.ts'])
        await steward.createTask({ title });
      await steward.createTask({ title: 'Mend src/a.ts', priority: 1 });

      await project.worker(
        'w',
        `echo "$STEWARD_TASK_TITLE" >> "$SCRATCH/started"; [ "$STEWARD_TASK_TITLE" != 'Edit src/a.ts' ] || { ${waitFor('last')}; }`,
      );
      await project.reached('last');

      expect(await project.scratchLines('started')).toEqual([
        'Mend src/a.ts',
        'Edit src/c.ts',
        'Edit src/a.ts',
      ]);
      await project.release('last');
    });
  });
}
