import type { FailedTest } from '@steward/api/task/v1/evidence';
import type { Gate } from '@steward/api/task/v1/queue';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { TaskLink, To } from '../parts/links';
import { Card } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';

const causes: Record<string, string> = {
  named: 'which the failure names',
  like_name: 'which is named like a failed test',
  imported: 'which a failed test imports',
  history: 'which broke a failed test before',
};

const TestName = ({ test: { name, file } }: { test: FailedTest }) => (
  <>
    <span className="text">{name || 'The whole file'}</span>
    <p className="quiet text">{file}</p>
  </>
);

export function FailedTests({ gate: { failedTests } }: { gate: Gate }) {
  return failedTests.map((test, index) => (
    <div key={index}>
      <TestName test={test} />
    </div>
  ));
}

export function Suspects({ gate: { suspects } }: { gate: Gate }) {
  return suspects.map(({ taskId, cause, path }) => (
    <p key={taskId} className="text">
      <TaskLink id={taskId} /> changes <code>{path}</code>, {causes[cause] ?? cause}
    </p>
  ));
}

export function FlakyTests() {
  const tests = useRead(api.queue.listFlakyTests, { project: useProject() }, SLOW_MS).data?.tests;
  if (!tests?.length) return null;
  return (
    <Card title="Flaky tests" aside="Their failures are run again, and not blamed on a change">
      <Table
        name="flaky"
        rows={tests}
        keyOf={({ taskId }) => taskId}
        columns={{
          Test: (test) => <TestName test={test} />,
          Flakes: ({ flakes, runs }) => `${flakes} of ${runs} runs`,
          'Last flake': ({ gateId, lastFlakedAt }) => (
            <To path={['queue', gateId]}>
              <Time at={lastFlakedAt} />
            </To>
          ),
          Task: ({ taskId }) => <TaskLink id={taskId} />,
        }}
        sorts={{
          Test: ({ name }) => name,
          Flakes: ({ flakes }) => flakes,
          'Last flake': ({ lastFlakedAt }) => lastFlakedAt,
        }}
        empty={null}
      />
    </Card>
  );
}
