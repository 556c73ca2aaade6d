import { describe, expect, test } from '@jest/globals';
import { pullFor, pullInside } from './around';
import { hasUnheard, unheardOf } from './feedback';
import { wasLabelledAt } from './labels';
import { isStewards, openPulls } from './open-pulls';
import { isStrangers, orphanedBy, pullNumberIn } from './pin';
import { reportFor } from './show';
import { chooseMethod, verdictOn } from './verdict';

const pull = (fields = {}) => ({
  ...{ number: 1, state: 'open', head: 'h2', target: 'main', branch: 'work', updatedAt: 0 },
  ...{ isFork: false, isDraft: false, labels: [], ...fields },
});
const review = (verdict: string, commit = 'h2', author = 'ann', id = 1) => ({
  id,
  author,
  verdict,
  commit,
  at: 5000,
});
const ci = (state: string) => [{ name: 'ci', state }];

describe('the verdict on a head', () => {
  const rules = { approvals: 1, checks: [{ name: 'ci', matches: (name) => name === 'ci' }] };
  const open = { approvals: 0, checks: [] };
  const usual = {
    pull: pull(),
    rules,
    checks: ci('passed'),
    reviews: [review('approved')],
    heads: ['h1', 'h2'],
  };

  test.each([
    [{}, { waitsFor: '', approved: true }],
    [{ reviews: [review('approved', 'h1')] }, { waitsFor: '' }],
    [{ reviews: [review('approved', 'h0')] }, { waitsFor: 'an approving review', approved: false }],
    [
      { reviews: [review('changes_requested', 'h0'), review('approved', 'h0')] },
      { waitsFor: 'an approving review' },
    ],
    [
      { reviews: [review('changes_requested', 'h0', 'bo'), review('approved')] },
      { waitsFor: 'a new review by bo, who requested changes', needsPerson: true },
    ],
    [{ rebasedAt: 4000 }, { waitsFor: '' }],
    [{ rebasedAt: 5000 }, { waitsFor: expect.stringContaining('its base has changed'), approved: false }],
    [
      { rebasedAt: 6000, rules: open },
      { waitsFor: '', approved: false },
    ],
    [
      { rebasedAt: 6000, reviews: [review('changes_requested')] },
      { waitsFor: expect.stringContaining('ann') },
    ],
    [{ checks: ci('pending') }, { waitsFor: 'the check ci', onlyChecks: true }],
    [{ checks: ci('pending'), reviews: [review('dismissed')] }, { onlyChecks: false }],
    [{ checks: ci('failed') }, { failed: true, onlyChecks: false }],
    [{ checks: ci('cancelled') }, { failed: false, needsPerson: true }],
    [{ pull: pull({ isDraft: true }) }, { waitsFor: expect.stringContaining('draft') }],
    [{ rules: open, reviews: [] }, { waitsFor: '' }],
    [{ rules: open, reviews: [], needsApproval: true }, { waitsFor: 'an approving review' }],
    [{ rules: open, needsChecks: true }, { waitsFor: expect.stringContaining('main to require a check') }],
  ])('%j gives %j', (given, wanted) => {
    expect(verdictOn({ ...usual, needsApproval: false, needsChecks: false, ...given })).toMatchObject(wanted);
  });
});

test.each([
  ['squash', {}, 'squash'],
  ['squash', { isOwn: true }, 'rebase'],
  ['squash', { isOwn: true, isLinear: false }, 'squash'],
  ['rebase', { isLinear: false }, 'rebase'],
  ['rebase', { isLinear: false, canRebase: false }, 'merge'],
  ['merge', { mustSquash: true }, 'squash'],
])('the strategy %s merges %j by a %s', (strategy, shape, method) => {
  const whole = { isLinear: true, canRebase: true, mustSquash: false, isOwn: false, ...shape };
  expect(chooseMethod(['rebase', 'merge', 'squash'], strategy, whole)).toBe(method);
});

describe('other pull requests', () => {
  const branch = { target: 'main', commits: ['h3', 'h2'], source: { name: 'copy' } };
  const persons = { ...branch, pull: { number: 2, branch: 'copy', heads: [{ head: 'h3' }] } };

  test.each([
    [branch, {}, true],
    [branch, { isFork: true }, true],
    [branch, { head: 'other' }, false],
    [branch, { head: 'newer', branch: 'copy', target: 'release' }, true],
    [branch, { head: 'other', branch: 'copy', isFork: true }, false],
    [persons, {}, true],
    [persons, { number: 2, head: 'h3' }, false],
    [persons, { head: 'h3' }, true],
    [persons, { head: 'h3', target: 'release' }, false],
    [persons, { head: 'h3', isFork: true }, false],
  ])('%j waits for %j: %s', (change, other, waits) => {
    expect(pullInside([pull(other)], change) !== undefined).toBe(waits);
  });

  test("a branch lands through its own, or through that of its commit, and never through a fork's", () => {
    const open = [pull(), pull({ number: 2, branch: 'copy' }), pull({ number: 3, isFork: true, head: 'h9' })];
    const numbers = [
      ['copy', 'h2'],
      ['another', 'h2'],
      ['another', 'h9'],
    ].map(([name, commit]) => pullFor(open, 'main', name, commit!)?.number);
    expect(numbers).toEqual([2, 1, undefined]);
    const names = [
      { branch: 'steward/t-4f2a-x1' },
      { branch: 'steward/docs' },
      { branch: 'steward/l-1', isFork: true },
    ];
    expect(names.map((it) => isStewards(pull(it)))).toEqual([true, false, false]);
  });
});

test('a worker hears each review once, and none that its author has since followed with an approval', () => {
  const reviews = [
    review('changes_requested', 'h', 'ann', 5),
    review('commented', 'h', 'bo', 2),
    review('changes_requested', 'h', 'cy', 3),
    review('approved', 'h', 'cy', 4),
    review('changes_requested', 'h', 'di', 1),
  ];
  expect([true, false].map((isOwn) => unheardOf(reviews, ['review/5'], isOwn).map(({ id }) => id))).toEqual([
    [2, 1],
    [1],
  ]);
});

test.each([
  ['writer', '/steward fix Rename it.', [], true],
  ['writer', '/steward fix Rename it.', ['command/1'], false],
  ['writer', '/steward fix', [], false],
  ['reader', '/steward fix Rename it.', [], false],
])("a %s's %j, after %j, stops a landing: %s", async (author, body, heard, stops) => {
  const forge = { hasWriteAccess: (login) => login === 'writer' };
  const pulls = { remarks: () => [{ id: 1, author, body }] };
  expect(await hasUnheard({ forge, pulls }, { pull: { heard } }, { pull: pull(), reviews: [] })).toBe(stops);
});

test.each([
  [undefined, 5000, true],
  [undefined, 9000, false],
  [{ head: 'h2', wasLabelled: false }, 9000, true],
  [{ head: 'h2', wasLabelled: true }, 9000, false],
  [{ head: 'h1', wasLabelled: false }, 5000, false],
])('after %j, a label vouches for a head that was last updated at %d: %s', (before, updatedAt, vouches) => {
  expect(wasLabelledAt({ head: 'h2', updatedAt }, 5000, before)).toBe(vouches);
});

test.each([
  [{}, 'success'],
  [{ head: 'h3' }, 'pending'],
  [{ head: 'h3', state: 'closed' }, 'pending'],
  [{ head: 'h3', state: 'merged' }, 'success'],
])('once its change has landed, the status of %j is %s', (now, state) => {
  const landed = { report: { state: 'success', comment: '' }, pull: { heads: [{ head: 'h2' }] } };
  expect(reportFor(landed, pull(now)).state).toBe(state);
});

test.each([
  [{ author: 'writer', isFork: true }, false],
  [{ author: 'reader' }, true],
  [{ author: 'deps[bot]' }, false],
  [{ author: 'deps[bot]', isFork: true }, true],
])("%j is a stranger's: %s", async (fields, wanted) => {
  const forge = { hasWriteAccess: (login) => Promise.resolve(login === 'writer') };
  expect(await isStrangers(forge, pull(fields))).toBe(wanted);
});

test.each([
  [{}, 'reader', [], 'free'],
  [{}, 'reader', [review('changes_requested')], 'doubtful'],
  [{}, undefined, [], 'doubtful'],
  [{}, 'writer', [], undefined],
  [{ isFork: true }, 'reader', [], undefined],
  [{ author: 'writer' }, 'writer', [], undefined],
])("the branch of a reader's %j that %s closes after %j is %s", async (fields, by, reviews, wanted) => {
  const forge = { hasWriteAccess: (login) => login === 'writer', reviews: () => reviews };
  const pulls = { last: () => by && { by } };
  expect(await orphanedBy({ forge, pulls }, pull({ author: 'reader', ...fields }), 'closed')).toBe(wanted);
});

test('a pull request is named by its number or its address', () => {
  const numberIn = (text: string, origin = 'git@github.com:Acme/shop.git') =>
    pullNumberIn(text, origin, 'branches');
  const names = [
    '#12',
    'https://github.com/acme/shop/pull/12/files?w=1',
    'https://www.github.com/acme/shop/pull/12#top',
  ];
  expect([...names, '12', '#12a'].map((it) => numberIn(it))).toEqual([12, 12, 12, undefined, undefined]);
  expect(numberIn('http://host:3000/git/acme/shop/pulls/7', 'http://host:3000/git/acme/shop.git')).toBe(7);
  expect(() => numberIn('https://github.com/acme/other/pull/12')).toThrow('another repository');
  expect(() => numberIn('https://github.com/acme/shop/issues/12')).toThrow(
    'not the address of a pull request',
  );
  expect(() => numberIn('#12', '/srv/shop.git')).toThrow('is on no forge');
});

test('the list is read whole once, and then only from the top', async () => {
  const hour = 3600_000;
  let all = [3, 2, 1].map((number) => pull({ number, updatedAt: number * hour }));
  const given: number[] = [];
  const give = (found) => (given.push(found.length), Promise.resolve(found));
  const forge = {
    listOpen: () => give(all.filter(({ state }) => state === 'open')),
    listUpdated: (since) =>
      give(since === undefined ? all.slice(0, 1) : all.filter((it) => it.updatedAt >= since)),
  };
  const open = openPulls();

  expect([await open.refresh(forge), await open.refresh(forge)]).toEqual([true, false]);
  all = [pull({ number: 1, state: 'closed', updatedAt: 4 * hour }), ...all.slice(0, 2)];
  expect(await open.refresh(forge)).toBe(true);

  expect([...open.all.keys()]).toEqual([3, 2]);
  expect(given).toEqual([1, 3, 1, 1, 2]);
});
