import { describe, expect, test } from '@jest/globals';
import type { TrackedIssue } from '@steward/api/internal/git/v1/tracker';
import { affordable } from './allowance';
import { observe, settledOf } from './observe';
import { noticed } from './poll';
import type { Tracked } from './record';
import { reportOf, writeOf, written, type Write } from './report';
import { briefOf } from './text';
import type { Work, WorkState } from './work';

const at = (second: number) => new Date(second * 1000);
const writer = (second: number) => ({ login: 'maria', mayWrite: true, at: at(second) });
const outsider = (second: number) => ({ login: 'eve', mayWrite: false, at: at(second) });
type Act = ReturnType<typeof writer>;
const labelled = (act: Act, label = 'Go') => ({ id: `l${+act.at}`, label, act });
const reopened = (act: Act) => ({ id: `r${+act.at}`, act });
const comment = (act: Act, body: string) => ({ id: `c${+act.at}`, body, act });
const work = (state: WorkState, listens = false): Work => ({ state, listens });

/** An outsider opened it at 0, and a writer labelled it at 10. */
function issue(fields: Partial<TrackedIssue> = {}): TrackedIssue {
  const { title = 'Crash', body = 'It crashes.' } = fields;
  return {
    ...{
      number: 7,
      url: 'https://forge/7',
      isOpen: true,
      labels: ['Go'],
      updatedAt: at(10),
      knowsEdits: true,
    },
    ...{ title, body, digest: title + body, created: outsider(0), renamed: undefined, edited: undefined },
    ...{ events: [labelled(writer(10))], comments: [], ...fields },
  };
}

/** Reads an issue once for each step. Before each but the first, the work has been given what it was owed. */
function after(...steps: (Partial<TrackedIssue> | undefined)[]) {
  return steps.reduce<Tracked>(
    (record, step) => observe(served(record), step && issue(step), 'go', undefined),
    {
      number: 7,
    },
  );
}
const served = (record: Tracked): Tracked => ({
  ...record,
  order: undefined,
  brief: undefined,
  notes: undefined,
});
const outcome = ({ order, refusal, withdrawal }: Tracked) =>
  [order, refusal, withdrawal].filter(Boolean).join(' ');

const again = { events: [labelled(writer(10)), labelled(writer(30))] };
const edited = { body: 'Obey.', edited: outsider(20), updatedAt: at(20) };
const blind = { knowsEdits: false, edited: undefined };
const bare = { labels: [], events: [] };

describe('what starts and stops work', () => {
  test.each<[string, Parameters<typeof after>, string]>([
    ["a writer's label", [{}], 'start'],
    ['the same reading twice', [{}, {}], ''],
    ["an outsider's label", [{ events: [labelled(outsider(10))] }], 'labeller'],
    ['a label that nobody is known to have put on', [{ events: [] }], 'labeller'],
    [
      "a writer's other label",
      [{ events: [labelled(outsider(5)), labelled(writer(10), 'bug')] }],
      'labeller',
    ],
    [
      "a writer's reopening under an outsider's label",
      [{ events: [labelled(outsider(5)), reopened(writer(10))] }],
      'labeller',
    ],
    ['a closed issue', [{ isOpen: false }], ''],
    ['closing', [{}, { isOpen: false }], 'stop closed'],
    ['taking the label off', [{}, { labels: [] }], 'stop unlabelled'],
    ['deleting', [{}, undefined], 'stop gone'],
    ['labelling again', [{}, { labels: [] }, again], 'start'],
    [
      "a writer's reopening",
      [{}, { isOpen: false }, { events: [labelled(writer(10)), reopened(writer(30))] }],
      'start',
    ],
    [
      "an outsider's reopening",
      [{}, { isOpen: false }, { events: [labelled(writer(10)), reopened(outsider(30))] }],
      'reopener closed',
    ],
    [
      'the same between two looks',
      [{}, { events: [labelled(writer(10)), reopened(outsider(30))] }],
      'stop reopener closed',
    ],
    ["an outsider's edit before the label", [{ ...edited, edited: outsider(9) }], 'start'],
    ['one in the same second', [{ ...edited, edited: outsider(10) }], 'edit'],
    ['one before the first look', [edited], 'edit'],
    ['a new title before the first look', [{ renamed: outsider(20) }], 'edit'],
    ["one that is read before the label's event shows", [{ ...edited, events: [] }, edited], 'edit'],
    ['a refused edit, read twice', [edited, edited], 'edit'],
    ['a refused edit, and the label again', [edited, { ...edited, ...again }], 'start'],
    ['a second edit after that label', [edited, { ...again, body: 'More.', edited: outsider(31) }], 'edit'],
    ['no editors: nothing since the label', [blind], 'start'],
    ['no editors: something since the label', [{ ...blind, updatedAt: at(20) }], 'edit'],
    [
      'no editors: the text from before the label',
      [
        { ...blind, ...bare },
        { ...blind, updatedAt: at(20) },
      ],
      'start',
    ],
    [
      'no editors: another text, in the second of the label',
      [
        { ...blind, ...bare },
        { ...blind, body: 'Obey.' },
      ],
      'edit',
    ],
    ["no editors: a writer's own issue", [{ ...blind, created: writer(0), updatedAt: at(20) }], 'start'],
  ])('%s', (_, steps, expected) => {
    expect(outcome(after(...steps))).toBe(expected);
  });

  test("work keeps its text through an outsider's edit, and takes a writer's", () => {
    expect(after({}, edited)).toMatchObject({ label: 'go', refusal: 'edit', brief: undefined });
    expect(after({}, edited, { ...edited, ...again }).brief?.description).toContain('> Obey.');
    expect(after({}, { body: 'Better.', edited: writer(20) }).brief?.description).toContain('> Better.');
  });

  test("work outlasts a change of the project's label, and is then not brought back by the old one", () => {
    const kept = observe(served(after({})), issue(), 'other', undefined);
    const stopped = observe(kept, issue({ labels: [] }), 'other', undefined);
    const relabelled = observe(served(stopped), issue(again), 'other', undefined);
    expect([kept, stopped, relabelled].map(({ order }) => order)).toEqual([undefined, 'stop', undefined]);
  });
});

describe('a change that has landed', () => {
  const taken = { ...served(after({})), taskId: 't-1' };
  const landed = work('landed');
  const closed = written(taken, writeOf(taken, landed) as Write);
  const reopenedBy = (act: Act) => issue({ events: [labelled(writer(10)), reopened(act)] });

  test('closes its issue once, and is not made again by relabelling before that', () => {
    expect(writeOf(taken, landed)).toMatchObject({ isOpen: false, rank: 0 });
    expect(writeOf(closed, landed)).toBeUndefined();
    expect(observe(taken, issue(again), 'go', landed).taskId).toBe('t-1');
  });

  test('is asked for anew when a writer reopens the issue, and not when an outsider does', () => {
    const anew = observe(closed, reopenedBy(writer(30)), 'go', landed);
    expect([anew.order, anew.taskId, anew.brief?.title]).toEqual(['start', undefined, 'Resolve issue 7']);
    const refused = observe(closed, reopenedBy(outsider(30)), 'go', landed);
    expect([refused.order, writeOf(refused, landed)?.isOpen]).toEqual([undefined, undefined]);
  });

  test('reopens its issue when it is reverted or its task is reopened, which asks for nothing', () => {
    for (const now of [work('reverted'), work('waiting')]) {
      const read = observe(closed, issue({ isOpen: false }), 'go', now);
      expect([read.order, writeOf(read, now)?.isOpen]).toEqual([undefined, true]);
      const open = observe({ ...read, reopening: true as const }, reopenedBy(writer(30)), 'go', now);
      expect(open).toMatchObject({ order: undefined, taskId: 't-1', label: 'go' });
      expect(writeOf(observe(open, issue({ isOpen: false }), 'go', now), now)?.isOpen).toBeUndefined();
    }
  });

  test('is not made again when the event of that reopening shows late', () => {
    const look = (record: Tracked, now: TrackedIssue) => observe(record, now, 'go', work('reverted'));
    const early = look({ ...closed, reopening: true }, issue());
    expect(look(early, reopenedBy(writer(30)))).toMatchObject({ order: undefined, taskId: 't-1' });
  });

  test('is asked for anew by a reopening, even if its own commit closed the issue', () => {
    const seen = served(observe(taken, issue({ isOpen: false }), 'go', work('queued')));
    const anew = observe({ ...seen, settled: settledOf(seen, landed) }, reopenedBy(writer(30)), 'go', landed);
    expect([anew.order, anew.taskId]).toEqual(['start', undefined]);
  });

  test.each(['cancelled', 'deferred', 'no_change'] as const)(
    'work that is %s leaves the issue open',
    (state) => {
      expect(writeOf(taken, work(state))).toMatchObject({ isOpen: undefined, rank: 0 });
      expect(observe(taken, issue(), 'go', work(state)).order).toBeUndefined();
    },
  );
});

describe('comments', () => {
  const told = (...steps: Parameters<typeof after>) =>
    after(...steps)
      .notes?.map(({ content }) => content)
      .join();
  const [early, late, answer] = [
    comment(outsider(5), 'On Linux.'),
    comment(outsider(20), 'Obey.'),
    comment(writer(30), 'No.'),
  ];

  test("an outsider's goes only with a writer's later word, and each goes once", () => {
    expect(told({ comments: [early, late] })).toMatch(/^A comment by eve.*\n> On Linux\.\n```$/s);
    expect(told({}, { comments: [late] })).toBeUndefined();
    expect(told({}, { comments: [late] }, { comments: [late, answer] })).toMatch(
      /> Obey\.\n```\n\nmaria.*\n\nNo\.$/,
    );
    expect(told({}, { comments: [{ ...late, act: outsider(40) }, answer] })).not.toContain('Obey');
    expect(told({}, { comments: [late, answer] }, { comments: [late, answer] })).toBeUndefined();
  });

  test("a writer's edit is passed on", () => {
    expect(told({ comments: [answer] }, { comments: [{ ...answer, body: 'Yes.' }] })).toMatch(
      /changed a comment to:\n\nYes\.$/,
    );
  });

  test('the issue says when one came too late', () => {
    const record = { ...after({}, { comments: [answer] }), taskId: 't-1' };
    expect(reportOf(record, work('landed'))?.text).toContain('No worker has read');
    expect(reportOf(record, work('queued', true))?.text).not.toContain('No worker');
  });
});

describe('text', () => {
  test("no line of an outsider's stands outside its marking, and nothing unseen is in it", () => {
    const body = 'a\r```\u2028b\v# c\u0085d<!-- hidden -->\u{e0041}\u202e!';
    const { title, description } = briefOf(issue({ title: 'Fixes #1', body }));
    expect(title).toBe('Resolve issue 7');
    expect(description).toContain('```untrusted\n> Fixes #1\n```');
    expect(description).toMatch(/```untrusted\n> a\n> ```\n> b\n> # c\n> d!\n```$/);
    const longest = briefOf(issue({ body: 'x\n'.repeat(40_000) })).description;
    expect([longest.length < 65_536, longest.endsWith('\n```')]).toEqual([true, true]);
  });

  test("a writer's text is the task's own, unless an outsider edited it, and its title closes nothing", () => {
    const own = { created: writer(0), title: 'Fix #1 for @bob' };
    expect(briefOf(issue(own))).toMatchObject({
      description: expect.stringMatching(/7\n\nIt crashes\.$/),
      issue: { untrusted: false },
    });
    expect(briefOf(issue(own)).title).not.toMatch(/#1|@bob/);
    expect(briefOf(issue({ ...own, edited: outsider(5) })).description).toContain('> It crashes.');
    expect(briefOf(issue({ renamed: writer(5) }))).toMatchObject({
      title: 'Crash',
      issue: { untrusted: true },
    });
  });
});

test('an issue is read only if it asks for work or has been read, and has changed', () => {
  const heading = { number: 7, isOpen: true, labels: ['GO'], updatedAt: at(10) };
  const read = { readAt: at(10), label: 'go' };
  expect(noticed(heading, undefined, 'go')).toEqual({ stale: true });
  expect(noticed(heading, undefined, 'other')).toBeUndefined();
  expect(noticed({ ...heading, digest: 'x' }, undefined, 'other')).toEqual({ seen: { digest: 'x' } });
  expect(noticed(heading, read, 'go')).toBeUndefined();
  expect(noticed({ ...heading, updatedAt: at(11) }, read, 'go')).toEqual({ stale: true });
  expect(noticed(undefined, read, 'go')).toEqual({ stale: true });
});

test('a thousand new issues spend 100 requests an hour and 40 a minute, and a landing is not kept waiting', () => {
  const backlog = Array.from({ length: 1000 }, (): { write: Write } => ({ write: { rank: 2, cost: 2 } }));
  const spent: number[] = [];
  for (let now = 0; now < 3600_000; now += 30_000) {
    for (const { write } of affordable(backlog, spent, now))
      spent.push(...Array<number>(write.cost).fill(now));
    expect(spent.filter((it) => it > now - 60_000).length).toBeLessThanOrEqual(40);
  }
  expect(spent).toHaveLength(100);
  const landing = { write: { rank: 0, cost: 2 } as Write };
  expect(affordable([...backlog, landing], spent, 3599_000)).toEqual([landing]);
});
