import { present } from '@steward/api';
import {
  PullServiceDefinition,
  type AdmitPullRequest,
  type EditPullRequest,
  type EndPullRequest,
  type JudgePullRequest,
  type MendPullRequest,
  type PullChange,
  type RenewPullRequest,
  type TakePullRequest,
} from '@steward/api/internal/task/v1/pull';
import { approvalRulesOf, endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { steward, type Context } from '../../context';
import { applyVerdict } from '../../queue/decision';
import { isQueued } from '../../queue/enqueue';
import { isLanding } from '../../queue/leave';
import { reportHold } from '../../queue/report';
import { submitWorks } from '../../queue/submit';
import { changeTasks } from '../../tasks/change';
import { pullEndings } from '../../tasks/pull';
import { liveFix } from '../../tasks/withdraw';
import { listPulls } from './list';
import { admit, editPull, endPull, mendPull, renewPull, type Subject } from './news';
import { tasksOfPull } from './take';

export function pullEndpoint(context: Context): Endpoint {
  const { store, findProject } = context;

  /** Applies news to a change that is still as it was listed. Only `evenLanding` news reaches one that cannot be stopped. */
  const about = <Input extends { change?: PullChange }>(
    schema: z.ZodType<Input>,
    rule: (subject: Subject, input: Input) => Promise<void> | void,
    evenLanding = false,
  ) =>
    rpc('service', schema, (input, { cluster }) =>
      changeTasks(store, steward(cluster), async (change) => {
        const { rootId, taskId, commit } = present(input.change);
        const root = await change.get(rootId);
        const fix = await liveFix(change, root);
        const task = fix && isQueued(fix) ? fix : root;
        const done =
          task._id === taskId &&
          (task.commit ?? '') === commit &&
          (evenLanding || !(await isLanding(change, task)));
        if (done) await rule({ change, root, task }, input);
        return { done };
      }),
    );

  return endpoint(PullServiceDefinition, {
    listPulls: rpc(
      'service',
      z.object({ projectId: field.reference, taskIds: z.array(field.reference) }),
      async ({ projectId, taskIds }, { cluster }) => ({
        changes: await listPulls(context, cluster, projectId, taskIds),
      }),
    ),

    takePull: rpc('service', z.custom<TakePullRequest>(), async ({ projectId, work, by }, { cluster }) => {
      const project = await findProject(cluster, projectId);
      const pull = present(work?.pull);
      // Whoever may write to the repository speaks with an operator's voice about its pull requests.
      await changeTasks(store, { cluster, name: by }, async (change) => {
        await change.lockProject(projectId);
        const earlier = await tasksOfPull(change, projectId, pull);
        const isKnown = earlier.some(
          (task) => task.pull?.labelEvent === pull.labelEvent && task.pull?.target === pull.target,
        );
        if (isKnown) return;
        const offer = { ...present(work), name: pull.branch };
        await submitWorks(change, project, { role: 'operator' }, [offer], {});
      });
      return {};
    }),

    editPull: about(z.custom<EditPullRequest>(), editPull, true),
    admitPull: about(
      z.custom<AdmitPullRequest>(),
      (subject, { admission }) => admit(subject, present(admission)),
      true,
    ),
    renewPull: about(z.custom<RenewPullRequest>(), (subject, { work }) => renewPull(subject, present(work))),
    mendPull: about(z.custom<MendPullRequest>(), mendPull),
    endPull: about(z.custom<EndPullRequest>(), (subject, news) =>
      endPull(subject, z.enum(pullEndings).parse(news.cause), news),
    ),

    judgePull: about(z.custom<JudgePullRequest>(), async ({ change, task }, { verdict, reasons }) => {
      if (!isQueued(task)) return;
      const { cluster, projectId, merge } = task;
      const queue = await change.queue({ projectId, target: merge.target });
      if (reasons.length > 0) {
        const approvalRules = approvalRulesOf(await findProject(cluster, projectId));
        Object.assign(merge, { approvalReasons: reasons, approvalRules });
        reportHold(queue);
      }
      await applyVerdict(change, queue, present(verdict));
    }),
  });
}
