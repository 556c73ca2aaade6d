import type { Memory } from '@steward/api/memory/v1/memory';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Badge, labelOf } from '../parts/badge';
import { Choice, Fold, useSettled } from '../parts/choice';
import { Search, Segments } from '../parts/filters';
import { TaskLink } from '../parts/links';
import { Markdown } from '../parts/markdown';
import { Empty, Loaded } from '../parts/page';
import { PagedTable, Pager, Table, usePage } from '../parts/table';
import { Time } from '../parts/time';
import { useChoice, useProject } from '../shell/project';
import { useMayAct, useVisitor } from '../shell/visitor';
import { KnowledgePage } from './knowledge';
import { kinds, MemoryForm, MemoryTools, states } from './memory-forms';
import { SearchStatus } from './search-status';

const HITS = 20;
const verdicts = { Approve: 'approved', Reject: 'rejected', Archive: 'archived' };

function MemoryActions({ memory }: { memory: Memory }) {
  const { id, title, status, createdBy } = memory;
  const [mayJudge, isOwn] = [useMayAct(), useVisitor().name === createdBy && status === 'proposed'];
  return (
    <div className="row end">
      <Opener label="Edit" about={title} needs="agent" hidden={!mayJudge && !isOwn}>
        {(close) => <MemoryForm memory={memory} onClose={close} />}
      </Opener>
      {Object.entries(verdicts).map(
        ([verb, next]) =>
          next !== status && (
            <Action
              key={verb}
              about={title}
              needs={isOwn && next === 'archived' ? 'agent' : 'operator'}
              run={() => api.memories.updateMemory({ id, status: next })}
            >
              {verb}
            </Action>
          ),
      )}
    </div>
  );
}

const look = {
  keyOf: ({ id }: Memory) => id,
  columns: {
    Memory: ({ id, title, content, flags, scopePath, createdBy, taskId }: Memory) => (
      <div className="memory">
        <p className="title">{title}</p>
        <Markdown text={content} />
        {flags.map((flag) => (
          <p key={flag.kind} className="problem">
            {labelOf(flag.kind)}: {flag.detail}
          </p>
        ))}
        <p className="quiet">
          {id} · {scopePath === '.' ? 'the whole project' : <code>{scopePath}</code>} · {createdBy}{' '}
          {taskId && <TaskLink id={taskId} />}
        </p>
      </div>
    ),
    Kind: ({ kind }: Memory) => labelOf(kind),
    Importance: ({ importance }: Memory) => importance,
    State: ({ status }: Memory) => <Badge state={status} />,
    Written: ({ createdAt }: Memory) => <Time at={createdAt} />,
    _Actions: (memory: Memory) => <MemoryActions memory={memory} />,
  },
};

function Hits(filter: {
  project: string;
  query: string;
  scopePath?: string;
  statuses: string[];
  kinds: string[];
}) {
  const request = { ...filter, limit: HITS, pageToken: usePage().pageToken };
  // A search may cost a call to a model, so it is not repeated by itself.
  const query = useQuery({
    queryKey: [api.memories.searchMemories.path, request],
    queryFn: ({ signal }) => api.memories.searchMemories(request, signal),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ hits, notice, nextPageToken = '' }) => (
        <div className="paged" aria-busy={query.isPlaceholderData || undefined}>
          {notice && <p className="quiet">{notice}</p>}
          <Table
            {...look}
            rows={hits.flatMap(({ memory }) => memory ?? [])}
            empty={<Empty title="No memory matches">Try other words, or another state.</Empty>}
          />
          <Pager next={nextPageToken} />
        </div>
      )}
    </Loaded>
  );
}

function Guidance() {
  const [typed, type] = useState('');
  const taskId = useSettled(typed).trim();
  const query = useRead(api.memories.getGuidance, taskId ? { taskId } : undefined, false);
  return (
    <>
      <input
        aria-label="Task"
        placeholder="A task’s id"
        value={typed}
        onChange={({ target }) => type(target.value)}
      />
      {taskId && (
        <Loaded query={query}>
          {({ guidance }) => (
            <>
              <Markdown text={guidance?.text || 'No memory applies to this task.'} />
              {Boolean(guidance?.omitted) && <p className="quiet">{guidance?.omitted} more did not fit.</p>}
            </>
          )}
        </Loaded>
      )}
    </>
  );
}

export function Memories() {
  const [project, [words], [status], [kind]] = [
    useProject(),
    useChoice('q'),
    useChoice('status'),
    useChoice('kind'),
  ];
  const flagged = status === 'flagged';
  const filter = { project, statuses: status && !flagged ? [status] : states, kinds: kind ? [kind] : [] };
  const scope = /(?:^|\s)in:(\S+)/;
  return (
    <KnowledgePage actions={<MemoryTools />}>
      <div className="row">
        <Search label="Search memories" />
        <Segments
          name="status"
          label="State"
          options={['all', ...states, ...(words.trim() ? [] : ['flagged'])]}
        />
        <Choice
          name="kind"
          label="Kind"
          options={[['', 'All kinds'], ...kinds.map((it) => [it, labelOf(it)])]}
        />
        <p className="quiet">
          Add <code>in:src/auth</code> to rank a path’s memories higher.
        </p>
      </div>
      <SearchStatus />
      <div className="card">
        {words.trim() ? (
          <Hits {...filter} query={words.replace(scope, '').trim()} scopePath={scope.exec(words)?.[1]} />
        ) : (
          <PagedTable
            {...look}
            method={api.memories.listMemories}
            request={{ ...filter, flagged }}
            rowsOf={({ memories }) => memories}
            sorts={{
              Memory: ({ title }) => title,
              Kind: (it) => it.kind,
              Importance: ({ importance }) => importance,
              State: (it) => it.status,
              Written: ({ createdAt }) => createdAt,
            }}
            empty={
              <Empty title="No memories here">
                Agents propose what they learn on a task, for you to approve. You can add your own.
              </Empty>
            }
          />
        )}
      </div>
      <Fold title="What the holder of a task is told">
        <Guidance />
      </Fold>
    </KnowledgePage>
  );
}
