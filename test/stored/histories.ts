import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { takeRareWays } from './rare-ways';

/** The shortest history for each way that a workflow took in a local stack, as JSON by a file's name. */
export async function readHistories(home: string): Promise<Map<string, string>> {
  const { temporal } = JSON.parse(await readFile(join(home, 'ports.json'), 'utf8'));
  const apiKey = (await readFile(join(home, 'token'), 'utf8')).trim();
  const server = { address: `127.0.0.1:${temporal}`, apiKey, tls: false } as const;
  const connection = await Connection.connect(server);
  const { workflow } = new Client({ connection, identity: 'runner' });
  await takeRareWays(workflow, server);
  const ways = new Map<string, { type: string; text: string }>();
  for await (const { type, workflowId, runId, status } of workflow.list()) {
    const history = await workflow.getHandle(workflowId, runId).fetchHistory();
    const steps = history.events!.flatMap(
      (it) =>
        it.activityTaskScheduledEventAttributes?.activityType?.name ??
        (it.activityTaskFailedEventAttributes
          ? 'failed'
          : it.activityTaskTimedOutEventAttributes
            ? 'lost'
            : []),
    );
    const way = String([type, status.name, ...new Set(steps)]);
    // A stack trace has this machine's paths, and a replay does not read it.
    const text = JSON.stringify(JSON.parse(historyToJSON(history)), (key, value) =>
      key === 'stackTrace' ? undefined : value,
    );
    if (text.length < (ways.get(way)?.text.length ?? Infinity)) ways.set(way, { type, text });
  }
  await connection.close();

  const counts: Record<string, number> = {};
  return new Map(
    [...ways.keys()].sort().map((way) => {
      const { type, text } = ways.get(way)!;
      counts[type] = (counts[type] ?? 0) + 1;
      console.error(`${type}-${counts[type]}: ${way}`);
      return [`${type}-${counts[type]}`, text];
    }),
  );
}
