import { WorkflowExecutionAlreadyStartedError, type WorkflowOptions } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';

export const searchAttributes = {
  projectId: defineSearchAttributeKey('StewardProject', 'KEYWORD'),
  taskId: defineSearchAttributeKey('StewardTask', 'KEYWORD'),
  steward: defineSearchAttributeKey('StewardAgent', 'KEYWORD'),
};

type About = Partial<Record<keyof typeof searchAttributes, string>>;

export function taskQueueOf(cluster: string): string {
  return `steward-${cluster}`;
}

export function ownTaskQueueOf(cluster: string, runnerId: string): string {
  return `${taskQueueOf(cluster)}/${runnerId}`;
}

/** An id such as `default/session/t-4f2a9c1b/1`. */
export function workflowId(cluster: string, kind: string, ...parts: (string | number)[]): string {
  return [cluster, kind, ...parts].join('/');
}

/** What every workflow starts with. `about` makes it searchable in Temporal's UI. */
export function workflowOptions(cluster: string, id: string, about: About) {
  return {
    workflowId: id,
    taskQueue: taskQueueOf(cluster),
    // How long a step is stuck when the runner that took it dies.
    workflowTaskTimeout: '5 seconds',
    typedSearchAttributes: (Object.keys(searchAttributes) as (keyof About)[]).flatMap((name) => {
      const value = about[name];
      return value === undefined ? [] : [{ key: searchAttributes[name], value }];
    }),
  } satisfies WorkflowOptions;
}

/** For a start with `REJECT_DUPLICATE`, which this makes safe to repeat. */
export function ignoreDuplicate(error: unknown): void {
  if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
}
