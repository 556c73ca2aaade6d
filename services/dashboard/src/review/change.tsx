import type { FileDiff, ReadDiffRequest } from '@steward/api/task/v1/review';
import type { Task } from '@steward/api/task/v1/task';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge } from '../parts/badge';
import { Empty, Loaded } from '../parts/page';
import type { Drafts } from './drafts';
import { Counts, FileLines } from './file';
import { visible } from './patch';

const FIRST_PATCH_BYTES = 2 ** 20;
const RETRY_MS = 5000;
/** With more files than this, their list starts folded. */
const LISTED_FILES = 12;

type Request = Pick<ReadDiffRequest, 'id' | 'sinceReview' | 'path'>;

/** Read once for each `commit`, so that what a person reads does not change under their eyes. */
export function useDiff(request: Request, commit: string | undefined, enabled = true) {
  return useQuery({
    queryKey: ['diff', request, commit],
    queryFn: async ({ signal }) => {
      const maxPatchBytes = request.path === undefined ? FIRST_PATCH_BYTES : undefined;
      const replies = await api.reviews.readDiff({ ...request, maxPatchBytes }, signal);
      const { commit: shown = '', since } = replies[0] ?? {};
      return { request, commit: shown, since, files: replies.flatMap(({ files }) => files) };
    },
    enabled,
    staleTime: 'static',
    gcTime: 0,
    refetchInterval: ({ state }) => state.error !== null && RETRY_MS,
  });
}

/** The task whose work stands for a change now. Undefined until it is known. */
export function useCurrent(task: Task): Task | undefined {
  const fix = useRead(api.tasks.getTask, task.fixId ? { id: task.fixId } : undefined).data?.task;
  return task.fixId ? fix : task;
}

interface Props {
  diff: NonNullable<ReturnType<typeof useDiff>['data']>;
  drafts?: Drafts;
}

const titleOf = ({ path, oldPath }: FileDiff) => visible(oldPath ? `${oldPath} → ${path}` : path);

function File({ diff: { request, commit }, drafts, start, id }: Props & { start: FileDiff; id: string }) {
  const [wantsAll, setWantsAll] = useState(false);
  const all = useDiff({ ...request, path: start.path }, commit, wantsAll);
  const isOutdated = all.data && all.data.commit !== commit;
  const file = (isOutdated ? undefined : all.data?.files.find(({ path }) => path === start.path)) ?? start;
  return (
    <details id={id} className="file" open>
      <summary>
        <code className="grow">{titleOf(file)}</code>{' '}
        {file.status !== 'modified' && <Badge state={file.status} />}
        <Counts {...file} />
      </summary>
      {file.conflicted && (
        <p className="banner" data-tone="warn">
          What was read here conflicts with the new base, so the old side shows that conflict.
        </p>
      )}
      <FileLines file={file} commit={commit} drafts={drafts} isSince={request.sinceReview} />
      {file.truncated && (
        <p className="banner row" data-tone="warn">
          {file === start && !isOutdated ? (
            <>
              This is only the start of it. {all.error?.message}
              <button disabled={wantsAll} onClick={() => setWantsAll(true)}>
                Show the rest
              </button>
            </>
          ) : (
            `The rest cannot be shown here. “steward task checkout ${request.id}” fetches it.`
          )}
        </p>
      )}
    </details>
  );
}

export function Change({ diff, drafts }: Props) {
  const { files, commit, since } = diff;
  if (!commit) return <Empty title="No changes yet">They appear once a worker has saved some work.</Empty>;
  if (files.length === 0)
    return (
      <Empty title="No changes">{since ? 'It is as it was at the last look.' : 'It changes no file.'}</Empty>
    );
  const sum = (side: 'added' | 'removed') => files.reduce((total, file) => total + file[side], 0);
  return (
    <div className="stack change">
      <details open={files.length > 1 && files.length <= LISTED_FILES}>
        <summary>
          {files.length === 1 ? '1 file' : `${files.length.toLocaleString()} files`}{' '}
          <Counts binary={false} added={sum('added')} removed={sum('removed')} />
        </summary>
        <ul className="file-list">
          {files.map((file, index) => (
            <li key={index}>
              <a className="grow" href={`#file-${index}`}>
                {titleOf(file)}
              </a>
              <Counts {...file} />
            </li>
          ))}
        </ul>
      </details>
      {files.map((file, index) => (
        <File
          key={`${commit}/${since?.commit ?? ''}/${index}`}
          id={`file-${index}`}
          diff={diff}
          drafts={drafts}
          start={file}
        />
      ))}
    </div>
  );
}

/** A task's change as it is now, to read only. */
export function TaskDiff({ task }: { task: Task }) {
  const current = useCurrent(task);
  const commit = task.mergeCommit ?? current?.commit;
  const query = useDiff({ id: task.id, sinceReview: false }, commit, current !== undefined);
  return <Loaded query={query}>{(diff) => <Change diff={diff} />}</Loaded>;
}
