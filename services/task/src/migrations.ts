import { beginRetention, outboxIndex, type Migration } from '@steward/service';
import type { IndexDescription } from 'mongodb';

/** An index over only the records that have `field`, so that its size follows theirs. */
function having(field: string, key: Record<string, 1 | -1> = { [field]: 1 }): IndexDescription {
  return { key, partialFilterExpression: { [field]: { $exists: true } } };
}

const uniqueRequest = { ...having('request'), unique: true };

export const migrations: Migration[] = [
  {
    description: 'index tasks, plans, imports, queues and gates',
    up: (db) =>
      Promise.all([
        db
          .collection('tasks')
          .createIndexes([
            { key: { projectId: 1, rank: 1 }, name: 'ready', partialFilterExpression: { ready: true } },
            { key: { projectId: 1, status: 1, rank: 1 }, name: 'listing' },
            { key: { after: 1 } },
            { ...having('requests'), unique: true },
            { ...having('searchKeys', { projectId: 1, searchKeys: 1 }), name: 'similar' },
            having('claim.expiresAt'),
            having('claim.tokenId'),
            having('notBefore'),
            having('planId'),
            having('importId'),
            having('withheld'),
            having('originCommit', { projectId: 1, branch: 1 }),
            having('merge.status', { 'merge.status': 1, projectId: 1 }),
            outboxIndex,
          ]),
        db.collection('plans').createIndexes([{ key: { projectId: 1, createdAt: 1 } }, uniqueRequest]),
        db.collection('imports').createIndexes([{ key: { state: 1 } }, uniqueRequest]),
        db.collection('queues').createIndexes([{ key: { projectId: 1 } }, outboxIndex]),
        db
          .collection('gates')
          .createIndexes([
            { key: { projectId: 1, rank: -1 } },
            { key: { cluster: 1, projectId: 1 }, partialFilterExpression: { status: 'running' } },
            having('flaky', { projectId: 1, flaky: 1, rank: -1 }),
            outboxIndex,
          ]),
        db.collection('gateLogs').createIndexes([{ key: { gateId: 1, sequence: 1 }, unique: true }]),
      ]),
  },
  {
    description: "index tasks' keys, and what recovery looks for",
    up: (db) =>
      db
        .collection('tasks')
        .createIndexes([
          { ...having('heldKey', { projectId: 1, heldKey: 1 }), unique: true },
          having('incident.kind', { projectId: 1, 'incident.kind': 1 }),
          having('undiagnosedSince', { projectId: 1, undiagnosedSince: 1 }),
        ]),
  },
  {
    description: 'index tasks by when they closed',
    up: (db) =>
      db
        .collection('tasks')
        .createIndexes([{ ...having('closedAt', { projectId: 1, closedAt: -1, _id: -1 }), name: 'closed' }]),
  },
  {
    description: 'index gates for retention',
    up: (db) => db.collection('gates').createIndex({ expired: 1, finishedAt: 1 }),
  },
  {
    description: 'note what unfinished tasks have submitted, and index that and what has landed',
    async up(db) {
      const tasks = db.collection('tasks');
      const submitted = {
        $map: {
          input: { $filter: { input: '$history', cond: { $eq: ['$$this.action', 'submitted'] } } },
          in: {
            target: '$merge.target',
            commit: '$$this.detail',
            arrival: { $multiply: [{ $toDouble: '$$this.at' }, 1000] },
          },
        },
      };
      await tasks.updateMany(
        {
          status: { $ne: 'closed' },
          merge: { $exists: true },
          fixes: { $exists: false },
          submitted: { $exists: false },
        },
        [{ $set: { submitted } }],
      );
      await tasks.createIndexes([
        { ...having('submitted', { projectId: 1, status: 1 }), name: 'submitted' },
        having('landed.commits'),
      ]);
    },
  },
  {
    description: 'index the keys that imports look up',
    up: (db) =>
      Promise.all([
        db
          .collection('tasks')
          .createIndexes([
            having('importKey', { projectId: 1, importKey: 1 }),
            having('key', { projectId: 1, key: 1 }),
          ]),
        db.collection('imports').createIndexes([{ ...having('keyedIn'), unique: true }, having('continues')]),
      ]),
  },
  {
    description: 'index gates by their settings, their results and their tasks',
    up: (db) =>
      db
        .collection('gates')
        .createIndexes([
          { key: { projectId: 1, gateDigest: 1, rank: -1 } },
          { key: { projectId: 1, status: 1, rank: -1 } },
          { key: { taskIds: 1, rank: -1 } },
        ]),
  },
  beginRetention,
  {
    description: 'turn protected paths into reasons for an approval',
    up: (db) => {
      const reasons = {
        $map: { input: '$merge.protectedPaths', in: { code: 'protected_path', path: '$$this' } },
      };
      return db
        .collection('tasks')
        .updateMany({ 'merge.protectedPaths': { $type: 'array' } }, [
          { $set: { 'merge.approvalReasons': reasons } },
          { $unset: 'merge.protectedPaths' },
        ]);
    },
  },
  {
    description: 'index the changes that wait for a host',
    up: (db) => db.collection('tasks').createIndexes([having('awaitedHosts', { status: 1 })]),
  },
  {
    description: 'index the tasks that have saved work, and those that yield to others',
    up: (db) =>
      db
        .collection('tasks')
        .createIndexes([
          { ...having('commit', { status: 1, projectId: 1 }), name: 'saved' },
          having('claim.snapshot'),
          { ...having('passedOver', { projectId: 1, passedOver: 1 }), name: 'yielding' },
        ]),
  },
  {
    description: "index tests' histories, and the gates that may turn out to be flakes",
    up: (db) =>
      Promise.all([
        db
          .collection('testHistories')
          .createIndexes([
            { key: { projectId: 1, updatedAt: 1 } },
            having('flakes', { projectId: 1, 'flakes.at': 1 }),
          ]),
        db
          .collection('gates')
          .createIndexes([
            having('mayFlake', { flaky: 1, projectId: 1 }),
            having('mayFlake', { projectId: 1, tree: 1 }),
          ]),
      ]),
  },
  {
    description: 'index issues, and the tasks that come from them',
    up: (db) =>
      Promise.all([
        db
          .collection('issues')
          .createIndexes([
            { key: { projectId: 1, number: 1 } },
            ...['stale', 'due'].map((flag) => having(flag, { projectId: 1, [flag]: 1 })),
          ]),
        db
          .collection('tasks')
          .createIndexes([{ ...having('issue', { projectId: 1, updatedAt: 1 }), name: 'issues' }]),
      ]),
  },
  {
    description: 'index the tasks that have pull requests of their own',
    up: (db) =>
      db
        .collection('tasks')
        .createIndexes([
          having('pull.number', { projectId: 1, 'pull.number': 1 }),
          having('pull.watched', { projectId: 1, 'pull.watched': 1 }),
        ]),
  },
  {
    description: 'index what imports keep while they run, and expire it',
    up: (db) =>
      db
        .collection('importScratch')
        .createIndexes([
          { key: { at: 1 }, expireAfterSeconds: 24 * 3600 },
          having('taskId'),
          having('title', { title: 1, order: 1 }),
        ]),
  },
  {
    description: 'index the locks on commits',
    up: (db) => db.collection('commitLocks').createIndex({ projectId: 1 }),
  },
];
