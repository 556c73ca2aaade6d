import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidInputError } from '@steward/sdk';
import { z } from 'zod';
import { decodeText } from '../input/files';

export interface Skipped {
  /** An element's id, or a file and a line. */
  id: string;
  reason: string;
}

const maybe = <Value extends z.ZodType>(value: Value) => value.nullish().transform((it) => it ?? undefined);
const text = maybe(z.string());
const base = z.object({ id: z.string().min(1), type: z.string(), status: text, deletedAt: text });
const described = base.extend({ title: z.string(), descriptionRef: text });
const texts = maybe(z.array(z.string()));

const kinds = {
  task: described.extend({
    priority: maybe(z.number()),
    tags: texts,
    acceptanceCriteria: maybe(
      z.union([z.string(), z.array(z.string()).transform((lines) => lines.join('\n'))]),
    ),
    closeReason: text,
    scheduledFor: maybe(
      z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'it is no time such as 2025-01-31T09:30:00Z'),
    ),
  }),
  plan: described,
  playbook: described.extend({
    name: z.string(),
    tags: texts,
    extends: texts,
    steps: z.array(
      z.object({
        id: z.string(),
        title: z.string(),
        description: text,
        dependsOn: texts,
        condition: text,
        runtime: maybe(z.enum(['typescript', 'python', 'shell'])),
        code: text,
        command: text,
        timeout: maybe(z.number()),
      }),
    ),
    variables: maybe(
      z.array(
        z.object({
          name: z.string(),
          required: maybe(z.boolean()),
          default: maybe(z.union([z.string(), z.number(), z.boolean()])),
        }),
      ),
    ),
  }),
  document: base.extend({ content: z.string() }),
  entity: base.extend({
    name: z.string(),
    metadata: maybe(
      z.object({
        agent: maybe(
          z.object({
            agentRole: z.string(),
            workerMode: text,
            stewardFocus: text,
            maxConcurrentTasks: maybe(z.number()),
            disabled: maybe(z.boolean()),
            provider: text,
            playbook: text,
            playbookId: text,
            triggers: maybe(
              z.array(z.object({ type: z.string(), schedule: text, event: text, condition: text })),
            ),
          }),
        ),
      }),
    ),
  }),
};
const dependency = z.object({ blockedId: z.string(), blockerId: z.string(), type: z.string() });

export type Element<Kind extends keyof typeof kinds> = z.output<(typeof kinds)[Kind]>;
export type Dependency = z.output<typeof dependency>;

export type Export = { [Kind in keyof typeof kinds]: Map<string, Element<Kind>> } & {
  dependencies: Dependency[];
  /** Their file is missing, or has a line that cannot be read. */
  lacksDependencies: boolean;
  skipped: Skipped[];
};

const ELEMENTS = 'elements.jsonl';
const DEPENDENCIES = 'dependencies.jsonl';
/** The entity that every Stoneforge workspace begins with. */
const OPERATOR = 'el-0000';

/** `folder` holds the two files, or is a workspace that has them in its sync folder. */
export async function readExport(folder: string): Promise<Export> {
  const root = ['', 'sync', '.stoneforge/sync']
    .map((it) => join(folder, it))
    .find((it) => existsSync(join(it, ELEMENTS)));
  if (!root)
    throw new InvalidInputError(`${folder} has no ${ELEMENTS}. Give the folder of Stoneforge's export.`);
  const skipped: Skipped[] = [];

  function check<Shape extends z.ZodType>(
    shape: Shape,
    value: unknown,
    id: string,
  ): z.output<Shape> | undefined {
    const { data, error } = shape.safeParse(value);
    const [issue] = error?.issues ?? [];
    if (issue)
      skipped.push({ id, reason: `${issue.path.join('.') || 'the line'} is not valid: ${issue.message}` });
    return data;
  }

  async function linesOf<Shape extends z.ZodType>(path: string, name: string, shape: Shape) {
    const before = skipped.length;
    const values = decodeText(await readFile(path), path)
      .split(/\r\n?|\n/)
      .flatMap((line, index) => {
        const id = `${name}:${index + 1}`;
        try {
          return (line.trim() && check(shape, JSON.parse(line), id)) || [];
        } catch (error) {
          skipped.push({ id, reason: `it is not JSON: ${(error as Error).message}` });
          return [];
        }
      });
    const unread = skipped[before];
    if (unread && values.length === 0)
      throw new InvalidInputError(
        `no line of ${path} can be read as Stoneforge writes it. ${unread.id}: ${unread.reason}`,
      );
    return { values, isWhole: !unread };
  }

  // Of two lines with one id, the later is the newer.
  const { values: lines } = await linesOf(join(root, ELEMENTS), ELEMENTS, base.loose());
  const elements = [...new Map(lines.map((it) => [it.id, it])).values()].filter(
    ({ id, type, status, deletedAt }) => {
      const isDeleted = deletedAt !== undefined || status === 'tombstone';
      const reason = isDeleted
        ? 'it was deleted'
        : !Object.hasOwn(kinds, type) && `the type "${type}" is not imported`;
      if (reason) skipped.push({ id, reason });
      return !reason;
    },
  );
  function all<Kind extends keyof typeof kinds>(kind: Kind): Map<string, Element<Kind>> {
    const found = new Map<string, Element<Kind>>();
    for (const line of elements.filter(({ type }) => type === kind)) {
      const element = check(kinds[kind], line, line.id);
      if (element) found.set(line.id, element as Element<Kind>);
    }
    return found;
  }

  const path = join(root, DEPENDENCIES);
  const { values: dependencies, isWhole } = existsSync(path)
    ? await linesOf(path, DEPENDENCIES, dependency)
    : { values: [], isWhole: false };
  refuseIncremental(join(root, ELEMENTS), lines, dependencies);
  return {
    task: all('task'),
    playbook: all('playbook'),
    plan: all('plan'),
    document: all('document'),
    entity: all('entity'),
    dependencies,
    lacksDependencies: !isWhole,
    skipped,
  };
}

/**
 * Without `--full`, and whenever its server exports by itself, Stoneforge writes every dependency but
 * only the elements that have changed. No mark says so, and a full export lacks some named elements too.
 */
function refuseIncremental(
  path: string,
  elements: { id: string; type: string; descriptionRef?: unknown }[],
  dependencies: Dependency[],
): void {
  const held = new Set(elements.map(({ id }) => id));
  const named = new Set([
    ...dependencies.flatMap(({ blockedId, blockerId }) => [blockedId, blockerId]),
    ...elements.flatMap(({ id, descriptionRef }) =>
      typeof descriptionRef === 'string' ? [id, descriptionRef] : [],
    ),
  ]);
  const missing = [...named].filter((id) => !held.has(id)).length;
  const has = (...types: string[]) => elements.some(({ type }) => types.includes(type));
  const mayBeFull = has('task') && held.has(OPERATOR);
  const lack =
    missing > named.size / 2 && !mayBeFull
      ? `lacks ${missing} of the ${named.size} elements that the export names`
      : !has('task', 'plan', 'entity', 'playbook') && 'has no task, plan, agent or playbook';
  if (!lack) return;
  throw new InvalidInputError(
    `${path} ${lack}. Without --full, Stoneforge exports only what changed since the last time, and its server does so by itself. Stop that server, run "sf export --full", and import again.`,
  );
}
