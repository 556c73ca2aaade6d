import { describe, expect, test } from '@jest/globals';
import { gitText, RUNNER } from '@steward/git';
import fc from 'fast-check';
import { autosquash, squashed } from './autosquash';
import { commitMessage } from './message';
import { templateProblem } from './template';

const person = (name) => ({ name, email: `${name.toLowerCase()}@example.test` });
const commit = (message, by = 'Ada', more = {}) => ({
  ...{ id: 'f'.repeat(40), parents: ['p'], message, subject: message.split('\n')[0] },
  ...{ author: person(by), committerEmail: person(by).email, ...more },
});
const unwritten = (by) => commit('The title', by, { committerEmail: RUNNER.email });
const OURS = 'Steward-Task: t-1\nSteward-Source: abc\n';

function squash(commits, wording = {}) {
  const all = commits.map((it) => (typeof it === 'string' ? commit(it) : it));
  const group = squashed(autosquash(all, 'Carts vanish\n\nA summary.'));
  return commitMessage(group, { taskId: 't-1', title: 'Carts vanish', source: 'abc', ...wording });
}

describe('a lone commit', () => {
  test.each([
    ['feat: a\n\nWhy.\n\nBREAKING CHANGE: b is gone\nRefs: #7\nSigned-off-by: Ada <ada@example.test>', '\n'],
    ['feat: a\n\nRefs: #7\n  and #8', '\n'],
    ['feat: a\n\n(cherry picked from commit 1234567)', '\n'],
    ['fix: a', '\n\n'],
    ['fix: a\n\n    code\n\n\n# a heading\n---\nNote: this is prose\nthat goes on.', '\n\n'],
    ['fix: a\n\nhttps://example.test/7', '\n\n'],
  ])('lands whole, and its trailers are joined by ours: %j', (message, gap) => {
    expect(squash([`${message}\n`])).toBe(message + gap + OURS);
  });

  test('loses the trailers of an earlier landing', () => {
    expect(squash(['fix: a\n\nRefs: #7\nSteward-Task: t-0\nSteward-Source: def\n'])).toBe(
      `fix: a\n\nRefs: #7\n${OURS}`,
    );
  });

  test('has the title only if nobody wrote a message', () => {
    expect(squash([unwritten('W')])).toBe(`Carts vanish\n\nA summary.\n\n${OURS}`);
    expect(squash([''])).toBe(`Carts vanish\n\nA summary.\n\n${OURS}`);
    expect(squash([commit('feat: a', 'W'), unwritten('W')])).toBe(`feat: a\n\n${OURS}`);
  });
});

describe('several commits', () => {
  test('have the first subject, all bodies, one block of trailers and each co-author once', () => {
    const message = squash([
      commit(
        'feat: add coupons\n\nWhy.\n\nBREAKING CHANGE: no vouchers\nany more\nRefs: #7\nSigned-off-by: Ada <a>',
      ),
      commit('typo', 'Bob'),
      commit("Merge branch 'main'", 'Eve', { parents: ['p', 'q'] }),
      commit('test: coupons\n\nAll kinds.\n\nrefs: #7\nCo-authored-by: Cy <CY@example.test>', 'Bob'),
      commit('fix: rounding', 'Cy'),
      unwritten('W'),
    ]);

    expect(message).toBe(`feat: add coupons

Why.

typo

test: coupons

All kinds.

fix: rounding

BREAKING CHANGE: no vouchers
any more

Refs: #7
Signed-off-by: Ada <a>
Co-authored-by: Cy <CY@example.test>
Co-authored-by: Bob <bob@example.test>
Co-authored-by: W <w@example.test>
${OURS}`);
  });

  test('keep a breaking change that only a later subject announces', () => {
    expect(squash(['fix: a', 'feat(api)!: drop v1'])).toBe(
      `fix: a\n\nfeat(api)!: drop v1\n\nBREAKING CHANGE: drop v1\n\n${OURS}`,
    );
  });

  test('follow fixup!, squash! and amend!', () => {
    expect(squash(['feat: a', 'docs: b', 'fixup! feat: a', 'squash! feat: a\n\nMore.'])).toBe(
      `feat: a\n\nMore.\n\ndocs: b\n\n${OURS}`,
    );
    expect(squash(['bad', 'amend! bad\n\nfeat: good\n\nWhy.'])).toBe(`feat: good\n\nWhy.\n\n${OURS}`);
    expect(squash(['feat: a', 'fixup! elsewhere'])).toBe(`feat: a\n\nfixup! elsewhere\n\n${OURS}`);
  });

  test("take the rewording of the runner's merge for that of the commit before it", () => {
    const merge = (message) => commit(message, 'W', { parents: ['p', 'q'], author: RUNNER });

    expect(squash(['bad', merge('feat: good')])).toBe(`feat: good\n\n${OURS}`);
    expect(squash(['bad', merge("Merge branch 'main'")])).toBe(`bad\n\n${OURS}`);
  });

  test('give git every trailer that it saw in any of them', async () => {
    const lines = [
      ...['Prose.', 'Note: prose too', '  indented', '', '', '# hash', 'Closes #3', 'BREAKING CHANGE: x'],
      ...['Refs: #1', 'Refs:#2', 'Acked-by: Bob <b>', 'Signed-off-by: Ada <a>'],
    ];
    const message = fc
      .array(fc.constantFrom(...lines), { maxLength: 7 })
      .map((it) => `fix: a\n\n${it.join('\n')}\n`);
    const trailersOf = async (input) =>
      (await gitText('/', ['interpret-trailers', '--parse', '--no-divider'], { input, isolated: true }))
        .split('\n')
        .filter(Boolean);

    await fc.assert(
      fc.asyncProperty(fc.array(message, { minLength: 1, maxLength: 3 }), async (messages) => {
        const result = squash(messages);
        const seen = (await Promise.all(messages.map(trailersOf))).flat();
        expect(await trailersOf(result)).toEqual(expect.arrayContaining([...seen, 'Steward-Task: t-1']));
        for (const line of messages.join('').split('\n')) expect(result).toContain(line.trim());
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

test("a task's own message keeps only the sign-offs and the credit", () => {
  const commits = [commit('bad\n\nCloses: #9\nSigned-off-by: Ada <a>'), commit('worse', 'Bob')];

  expect(squash(commits, { commitMessage: 'feat: {id}\n\nRefs: #7', template: '[{id}] {subject}' })).toBe(
    `feat: {id}\n\nRefs: #7\nSigned-off-by: Ada <a>\nCo-authored-by: Bob <bob@example.test>\n${OURS}`,
  );
});

describe('a template', () => {
  test.each([
    [
      '{subject} ({id})\n\n{body}\n\nTask: {title}',
      'fix: $& {id}',
      'fix: $& {id} (t-1)\n\nTask: Carts vanish\n',
    ],
    ['{subject}\r\n\r\n{body}\r\n', 'fix: a\n\nWhy.\n\nRefs: #7', 'fix: a\n\nWhy.\n\nRefs: #7\n'],
    [
      '{title}',
      'fix: a\n\nWhy.\n\nBREAKING CHANGE: b\nRefs: #7',
      'Carts vanish\n\nBREAKING CHANGE: b\n\nRefs: #7\n',
    ],
  ])('%j is filled in once, and keeps the trailers', (template, message, start) => {
    expect(templateProblem(template)).toBeUndefined();
    expect(squash([message], { template })).toBe(start + OURS);
  });

  test.each([
    ['{subjet}', 'has {subjet}, which is none of {subject}, {body}, {title}, {id}'],
    ['{subject}\\n\\n{body}', 'line break'],
    ['{body}\n\n{id}', 'must begin with a subject'],
  ])('%j is refused', (template, problem) => {
    expect(templateProblem(template)).toContain(problem);
  });
});
