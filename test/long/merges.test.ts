import { expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { useStack } from '../harness';

const stack = useStack();

test("5,000 merges leave the queue's history bounded", async () => {
  const project = await stack.project({ deleteBranch: false });
  const connection = await Connection.connect({ address: stack.servers.env.STEWARD_TEMPORAL_ADDRESS });
  const workflow = new Client({ connection }).workflow.getHandle(`default/merge/${project.id}/main`);
  const seen = [];

  for (let round = 0; round < 20; round++) {
    const tasks = await project.submitFiles(Array.from({ length: 250 }, (_, n) => `round-${round}/${n}`));
    await project.steward.waitForVerdicts(tasks.map(({ id }) => id));
    seen.push(await workflow.describe());
  }
  await connection.close();

  expect(await project.subjects()).toHaveLength(5001);
  expect(new Set(seen.map(({ runId }) => runId)).size).toBeGreaterThan(1);
  expect(Math.max(...seen.map(({ historyLength }) => historyLength))).toBeLessThan(250);
}, 1_800_000);
