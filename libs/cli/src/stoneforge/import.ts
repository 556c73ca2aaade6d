import { InvalidInputError, type Playbook, type Steward, type Task } from '@steward/sdk';
import type { Element, Export, Skipped } from './export';
import { arrange } from './graph';
import { fromPrompt, fromTemplate } from './playbooks';

type Counts = Record<'tasks' | 'plans' | 'playbooks' | 'agents', number>;

export interface Report {
  created: Counts;
  /** Imported before, and left as they are. */
  existing: Counts;
  skipped: Skipped[];
  /** Stewards that were given a program for their playbook's instructions, and so were stopped. */
  stopped: string[];
}

const OPEN = ['open', 'in_progress', 'blocked'];
const deferrals = new Map([
  ['deferred', 'it was deferred in Stoneforge'],
  ['backlog', "it was in Stoneforge's backlog"],
  ['review', 'it was in review in Stoneforge. Land its branch with "steward submit", or reopen it'],
]);
const keyOf = (id: string) => `stoneforge:${id}`;

/** Safe to repeat, even after an interruption. The caller has paused dispatch. */
export async function importExport(steward: Steward, source: Export): Promise<Report> {
  const graph = arrange(source);
  const skipped = [...source.skipped, ...graph.skipped];
  const [created, existing] = [
    { tasks: 0, plans: 0, playbooks: 0, agents: 0 },
    { tasks: 0, plans: 0, playbooks: 0, agents: 0 },
  ];
  const unused = new Set(source.document.keys());

  function descriptionOf({ id, descriptionRef }: Element<'plan'>): string {
    if (!descriptionRef) return '';
    unused.delete(descriptionRef);
    const content = source.document.get(descriptionRef)?.content;
    if (content === undefined)
      skipped.push({ id: descriptionRef, reason: `the description of ${id} is missing` });
    return content ?? '';
  }

  async function ensure<T>(kind: keyof Counts, id: string, known: T | undefined, create: () => Promise<T>) {
    try {
      const value = known ?? (await create());
      (known ? existing : created)[kind]++;
      return value;
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      skipped.push({ id, reason: error.message });
      return undefined;
    }
  }

  /** Why a task that was open there must not start here. */
  function holdOf(id: string, status: string, plan = ''): string | undefined {
    if (source.plan.get(plan)?.status === 'cancelled') return 'its plan was cancelled in Stoneforge';
    if (status === 'blocked' && (graph.unlinked.has(id) || source.lacksDependencies))
      return 'it was blocked in Stoneforge, by something that was not imported';
    return undefined;
  }

  const planIds = new Map<string | undefined, string | undefined>();
  const plans = await steward.listPlans();
  for (const plan of source.plan.values()) {
    const mark = `Imported from ${keyOf(plan.id)}.`;
    const description = `${descriptionOf(plan)}\n\n${mark}`.trimStart();
    const known = plans.find((it) => it.description.endsWith(mark));
    const draft = plan.status === 'draft';
    const made = await ensure('plans', plan.id, known, () =>
      steward.createPlan({ title: plan.title, description, draft }),
    );
    planIds.set(plan.id, made?.id);
  }

  const tasks = new Map((await steward.listTasks()).map((task) => [task.key, task]));
  for (const { id, after: blockers, plan } of graph.order) {
    const element = source.task.get(id) as Element<'task'>;
    const { title, priority, tags, acceptanceCriteria: acceptance, status = 'open' } = element;
    const [key, description] = [keyOf(id), descriptionOf(element)];
    const known = tasks.get(key);
    const start = new Date(element.scheduledFor ?? 0);
    const task = await ensure('tasks', id, known, () => {
      if (!OPEN.includes(status) && !deferrals.has(status) && status !== 'closed')
        throw new InvalidInputError(`the status "${status}" is not known`);
      if (plan && !planIds.get(plan)) throw new InvalidInputError(`its plan ${plan} was skipped`);
      const after = blockers.map((blocker) => {
        const found = tasks.get(keyOf(blocker));
        if (!found) throw new InvalidInputError(`it waits for ${blocker}, which was skipped`);
        return found.id;
      });
      return steward.createTask({
        key,
        title,
        description,
        acceptance,
        priority,
        tags,
        after,
        planId: planIds.get(plan),
        notBefore: status !== 'closed' && start > new Date() ? start : undefined,
      });
    });
    if (!task) continue;
    tasks.set(key, task);
    const hold = deferrals.get(status) ?? holdOf(id, status, plan);
    if ((status !== 'closed' && !hold) || (known && !(await isUntouched(steward, known)))) continue;
    if (status === 'closed') await steward.closeTask(task.id, { reason: element.closeReason });
    else await steward.deferTask(task.id, { reason: hold });
  }

  const playbooks = await steward.listPlaybooks();
  const ensurePlaybook = (id: string, title: string, tags: string[], content: () => string) =>
    ensure(
      'playbooks',
      id,
      playbooks.find((it) => it.tags.includes(keyOf(id))),
      () => steward.createPlaybook({ title, tags: [...tags, keyOf(id)], content: content() }),
    );
  const templates = new Map<string | undefined, Playbook | undefined>();
  for (const template of source.playbook.values()) {
    const { id, title, tags = [] } = template;
    const description = descriptionOf(template);
    const content = () => fromTemplate(template, [...source.playbook.values()], description);
    templates.set(id, await ensurePlaybook(id, title, tags, content));
  }

  // They come last, so that the import itself fires none of their triggers.
  const agents = await steward.listAgents();
  const stopped: string[] = [];
  for (const { id, name, metadata } of source.entity.values()) {
    if (!metadata?.agent) {
      skipped.push({ id, reason: `${name} is not an agent` });
      continue;
    }
    const {
      agentRole: role,
      disabled,
      provider = 'claude-code',
      playbook: prompt,
      playbookId,
      ...settings
    } = metadata.agent;
    const known = agents.find((agent) => agent.name === name);
    const playbook =
      templates.get(playbookId) ??
      (prompt ? await ensurePlaybook(id, `Playbook of ${name}`, [], () => fromPrompt(prompt)) : undefined);
    await ensure('agents', id, known, async () => {
      if (!playbook && (playbookId ?? prompt))
        throw new InvalidInputError(`its playbook ${playbookId ?? 'text'} was not imported`);
      // An import starts no program that spends money.
      const needsProgram = playbook?.steps.some(({ kind }) => kind === 'instruction');
      const agent = await steward.registerAgent({
        name,
        role,
        ...settings,
        playbookId: playbook?.id,
        ...(disabled && { maxConcurrentTasks: 0 }),
        ...(needsProgram && { provider, stopped: true }),
      });
      if (needsProgram) stopped.push(name);
      return agent;
    });
  }

  for (const id of unused) skipped.push({ id, reason: 'it is the description of no task or plan' });
  return { created, existing, skipped, stopped };
}

/** As an import leaves it that was cut short before it could close or defer it. */
async function isUntouched(steward: Steward, { id, status, fence }: Task): Promise<boolean> {
  if (status !== 'open' || fence > 0) return false;
  return !(await steward.getTaskHistory(id)).some(({ action }) => action === 'reopened');
}
