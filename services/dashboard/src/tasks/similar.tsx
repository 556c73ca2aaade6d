import { useEffect, useState } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Field, listOf } from '../parts/field';
import { TaskLink } from '../parts/links';
import { useProject } from '../shell/project';

const TYPING_MS = 300;

/** The text, once its typing has paused. */
function useSettled(text = ''): string {
  const [settled, settle] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => settle(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** The unfinished tasks that a new one may repeat. */
export function Similar(typed: { title?: string; files?: string }) {
  const request = {
    project: useProject(),
    title: useSettled(typed.title),
    files: listOf(useSettled(typed.files)),
  };
  const found =
    useRead(api.tasks.findSimilarTasks, request.title ? request : undefined, false).data?.tasks ?? [];
  return found.slice(0, 3).map(
    ({ task }) =>
      task && (
        <p key={task.id} className="clamp">
          Similar to <TaskLink id={task.id} /> {task.title}
        </p>
      ),
  );
}

/** A field for the id of a task, which offers the tasks that match what is typed. */
export function TaskField({ name, label, typed }: { name: string; label: string; typed?: string }) {
  const request = {
    project: useProject(),
    search: useSettled(typed),
    brief: true,
    sort: '-updated',
    pageSize: 10,
  };
  const tasks = useRead(api.tasks.listTasks, request, false).data?.tasks ?? [];
  return (
    <>
      <Field
        name={name}
        label={label}
        required
        list="tasks"
        placeholder="An id, or words of a title to choose by"
      />
      <datalist id="tasks">
        {tasks.map(({ id, title }) => (
          <option key={id} value={id}>
            {title}
          </option>
        ))}
      </datalist>
    </>
  );
}
