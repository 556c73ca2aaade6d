import { limits } from '@steward/api';
import { TrackerServiceDefinition, type TrackedIssue } from '@steward/api/internal/git/v1/tracker';
import {
  digestOf,
  ForgeError,
  pullsOf,
  trackerOf,
  type Act,
  type Forge,
  type Issue,
  type Tracker,
} from '@steward/forge';
import { endpoint, field, rpc, type Call, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { rethrowAsUnavailable } from '../forge/connections';
import type { Context } from '../projects/repositories';

/** These bound an answer, whatever outsiders write. */
const MOST_OUTSIDERS = 100;
const OUTSIDERS_LENGTH = 4000;
/** Answers that may be about one issue alone, which must not hold up the others. */
const REFUSALS = [403, 404, 410, 412, 422, 423, 500];

const inProject = z.object({ projectId: field.reference });
const number = field.integer(1, 2 ** 31);

export function trackerEndpoint({ store, forges, paceOf }: Context): Endpoint {
  async function ask<T>(
    { cluster }: Call,
    projectId: string,
    work: (tracker: Tracker, forge: Forge) => Promise<T>,
  ) {
    const forge = await forges(await store.find(cluster, projectId));
    return work(trackerOf(forge), forge).catch(rethrowAsUnavailable);
  }

  return endpoint(TrackerServiceDefinition, {
    pollIssues: rpc(
      'service',
      inProject.extend({ since: z.date().optional(), labels: z.array(z.string()) }),
      ({ projectId, since, labels }, call) =>
        ask(call, projectId, async (tracker, forge) => {
          const { api } = forge;
          const before = api.counted();
          const { headings: changed, latest } = await tracker.changed(since);
          if (api.counted() > before) paceOf(forge, projectId).issues();
          const lists = [];
          for (const label of labels) lists.push(await tracker.labelled(label));
          return {
            changed,
            latest,
            labelled: lists.flat(),
            isMetered: tracker.isMetered,
            spender: api.spender,
          };
        }),
    ),

    readIssues: rpc(
      'service',
      inProject.extend({ numbers: field.list(number, 50).min(1) }),
      ({ projectId, numbers }, call) =>
        ask(call, projectId, async (tracker) => {
          const issues = await tracker.read(numbers);
          const open = issues.filter(({ isOpen }) => isOpen);
          const labellings = open.flatMap(({ events }) => events.filter(({ label }) => label));
          const writers = await tracker.writersAmong(
            loginsOf(open.flatMap(actsOf)),
            loginsOf(labellings.map(({ act }) => act)),
          );
          return { issues: issues.map((issue) => withAccess(issue, new Set(writers))) };
        }),
    ),

    reportOnIssue: rpc(
      'service',
      inProject.extend({ number, text: z.string().optional(), isOpen: z.boolean().optional() }),
      ({ projectId, number, text, isOpen }, call) =>
        ask(call, projectId, async (tracker) => {
          // An issue that takes no comment is closed all the same.
          const refusals = [
            text === undefined ? undefined : await refusalOf(tracker.report(number, text)),
            isOpen === undefined ? undefined : await refusalOf(tracker.setOpen(number, isOpen)),
          ];
          return { refusal: refusals.findLast(Boolean) };
        }),
    ),

    checkMerged: rpc('service', inProject.extend({ number }), async ({ projectId, number }, { cluster }) => {
      const forge = await forges(await store.find(cluster, projectId));
      const pull = await pullsOf(forge).read(number).catch(rethrowAsUnavailable);
      return { isMerged: pull?.state === 'merged' };
    }),
  });
}

async function refusalOf(writing: Promise<unknown>): Promise<string | undefined> {
  try {
    await writing;
    return undefined;
  } catch (error) {
    if (error instanceof ForgeError && REFUSALS.includes(error.status)) return error.message;
    throw error;
  }
}

function actsOf({ created, renamed, edited, events, comments }: Issue): (Act | undefined)[] {
  return [created, renamed, edited, ...[...events, ...comments].map(({ act }) => act)];
}

const loginsOf = (acts: (Act | undefined)[]) => [
  ...new Set(acts.flatMap((act) => (act?.login ? act.login : []))),
];

/** An HTML comment that the cut leaves open is closed, or its hidden text would pass for text that shows. */
function cut(text: string, most: number): string {
  const kept = text.slice(0, most);
  const isOpen = kept.lastIndexOf('<!--') > kept.lastIndexOf('-->');
  return isOpen && text.includes('-->', most - 2) ? `${kept}-->` : kept;
}

function withAccess(issue: Issue, writers: Set<string>): TrackedIssue {
  const judged = (act: Act) => ({ ...act, mayWrite: writers.has(act.login) });
  const { created, renamed, edited, events, comments } = issue;
  const dropped = new Set(comments.filter(({ act }) => !writers.has(act.login)).slice(0, -MOST_OUTSIDERS));
  return {
    ...issue,
    digest: digestOf(issue),
    body: cut(issue.body, limits.description + 1),
    created: judged(created),
    renamed: renamed && judged(renamed),
    edited: edited && judged(edited),
    events: events.map((event) => ({ ...event, act: judged(event.act) })),
    comments: comments
      .filter((it) => !dropped.has(it))
      .map(({ id, body, act }) => ({
        id,
        body: cut(body, writers.has(act.login) ? limits.description : OUTSIDERS_LENGTH),
        act: judged(act),
      })),
  };
}
