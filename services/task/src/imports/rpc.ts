import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidInputError, limits, present } from '@steward/api';
import type { ImportedTask, ImportProgress } from '@steward/api/task/v1/task';
import { asAgentIn, field, rpc, type Call } from '@steward/service';
import { z } from 'zod';
import { actorOf, type Context } from '../context';
import { importTasks } from './import';
import { resultOf } from './result';
import { upload } from './scratch';

const PROGRESS_MS = 250;

const ofUpload = z.object({ project: field.projectReference, requestId: field.reference });

export function importHandlers(context: Context) {
  const { store, findProject } = context;

  async function importer(call: Call, { project, requestId }: { project: string; requestId?: string }) {
    const { id: projectId } = await findProject(call.cluster, project);
    const actor = actorOf(await asAgentIn(context, call, projectId), 'import', requestId);
    return { projectId, actor, signal: call.signal };
  }

  return {
    importTasks: rpc(
      'agent',
      ofUpload.extend({ jsonLines: z.string(), requestId: field.requestId }),
      async (input, call) => {
        const id = await importTasks(store, { ...(await importer(call, input)), text: [input.jsonLines] });
        const tasks: ImportedTask[] = [];
        for await (const batch of resultOf(store, id)) tasks.push(...batch);
        return { tasks };
      },
    ),

    uploadImportPart: rpc(
      'agent',
      ofUpload.extend({
        index: field.integer(0, limits.importParts - 1),
        text: z.string().max(limits.importPart),
      }),
      async (input, call) => {
        const { projectId, actor } = await importer(call, input);
        await upload(store, projectId, present(actor.request)).put(input.index, input.text);
        return {};
      },
    ),

    importUploadedTasks: rpc(
      'agent',
      ofUpload.extend({ parts: field.integer(0, limits.importParts) }),
      async function* (input, call) {
        const job = await importer(call, input);
        const file = upload(store, job.projectId, present(job.actor.request));
        // The import goes on at its own pace, however slowly its caller reads.
        let progress: ImportProgress = { step: 'reading', done: 0, total: 0 };
        const onProgress = (latest: ImportProgress) => (progress = latest);
        const imported = importTasks(store, { ...job, text: file.read(input.parts), onProgress });
        // After an interruption the parts stay, so that the call can be repeated. Whatever is left expires.
        void imported
          .then(file.remove, (error: unknown) =>
            error instanceof InvalidInputError ? file.remove() : undefined,
          )
          .catch(() => undefined);
        const hasEnded = imported.then(
          () => true,
          () => true,
        );
        do yield { progress };
        while (!(await Promise.race([hasEnded, sleep(PROGRESS_MS, false)])));
        for await (const tasks of resultOf(store, await imported)) yield { tasks };
      },
    ),
  };
}
