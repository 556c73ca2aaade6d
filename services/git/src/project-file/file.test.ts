import { describe, expect, test } from '@jest/globals';
import { ProjectSettings } from '@steward/api/git/v1/project';
import { difference, jsonSchemaOf, leftOut, parseFields, writeYaml } from '@steward/project-file';
import { createFinder } from '@steward/secret-scan';
import { createCipher } from '@steward/service';
import fc from 'fast-check';
import { defaults, type ProjectRecord } from '../projects/project';
import { applySettings } from '../projects/settings';
import { readProjectFile } from './read';
import { MARK, masking, restoreSecrets } from './secrets';
import { changeTo, describeSettings, fileSchema, notInFile, settingKeyOf, settingsSection } from './settings';

const cipher = createCipher('a key that is long enough for this test');
const project: ProjectRecord = {
  ...{ _id: 'p-1', cluster: 'c', origin: 'https://example.com/team/shop.git', targetCommit: '' },
  settings: { ...defaults, name: 'shop', target: 'main', test: 'npm test', setup: '' },
  ...{ sealed: [], outbox: [], createdAt: new Date(0) },
};
const schema = fileSchema({});
const keys = jsonSchemaOf(settingsSection.shape.settings).properties as Record<string, object>;

function applied(text: string, to = project) {
  const file = readProjectFile(text, schema);
  const parsed = parseFields(settingsSection, file.data);
  if ('issues' in parsed) file.refuse(parsed.issues);
  const settings = 'values' in parsed ? parsed.values.settings : undefined;
  return describeSettings(applySettings(cipher, to, changeTo(to, settings)));
}

describe('every setting of the API', () => {
  const names = Object.keys(ProjectSettings.fromPartial({}));
  const removals = names.map((name) => `remove${name[0]!.toUpperCase()}${name.slice(1)}`);
  const wanted = names.filter((name) => !notInFile.has(name) && !removals.includes(name)).map(settingKeyOf);

  test('is a key of the file, unless there is a reason against it', () => {
    expect(Object.keys(keys).sort()).toEqual(wanted.sort());
    expect([...notInFile.keys()]).toEqual(['name', 'origin', 'env', 'copy', 'paused']);
  });

  test.each(wanted)('%s is exported as it was applied', (key) => {
    const now = describeSettings(project)[key];
    const samples = [true, false, 7, '7m', 'a {subject}', 'other', ['/a/b'], ['a.example.com']];
    const candidates = [...((keys[key] as { enum?: string[] }).enum ?? []), ...samples];
    const onForge = { ...project, settings: { ...project.settings, land: 'pull-request' as const } };
    const comesBack = (value, to) => {
      try {
        return (
          JSON.stringify(applied(writeYaml({ settings: { [key]: value } }), to)[key]) ===
          JSON.stringify(value)
        );
      } catch {
        return false;
      }
    };

    expect(
      candidates.filter((value) => value !== now && (comesBack(value, project) || comesBack(value, onForge))),
    ).not.toEqual([]);
  });
});

test('an export is no change, whatever its text', () => {
  const text = fc.string({
    unit: fc.constantFrom(...'a1 #:-"\'\\\n\r\t\u00a0\u2028\ufeff!&*|>é'.split('')),
    minLength: 1,
  });
  fc.assert(
    fc.property(text, fc.integer({ min: 100, max: 86_400_000 }), (setup, testTimeoutMs) => {
      const settings = describeSettings({
        ...project,
        settings: { ...project.settings, setup, testTimeoutMs },
      });
      expect(applied(writeYaml({ settings }))).toEqual(settings);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  [
    '\uFEFFsettings:\r\n  push: no\r\n  autoMerge: Off\r\n  sandbox: "on"\r\n',
    { push: false, autoMerge: false, sandbox: true },
  ],
  ['settings: { batch: "5", test: true, setup: 4.10 }', { batch: 5, test: 'true', setup: '4.10' }],
  ['settings:\n  setup:\n  protect:\n  lease: 1h 30m', { setup: '', protect: [], lease: '1h30m' }],
  [
    'x-base: &base { lease: &long 3h }\nsettings: { <<: *base, stuckAfter: *long }',
    { lease: '3h', stuckAfter: '3h' },
  ],
  ['settings:\n  keepBranch: [trunk, main]', { keepBranch: ['trunk', 'main'] }],
])('%j is read as it was meant', (text, settings) => expect(applied(text)).toMatchObject(settings));

test.each([
  ['', 'the file is empty'],
  ['# nothing\n', 'the file is empty'],
  ['```yaml\nsettings: {}\n```\n', 'line 1: has a fence of Markdown'],
  ['settings:\n  test: npm\u00a0test', 'line 2: has a no-break space'],
  ['- a', 'the file must have the keys settings'],
  [
    'settings:\n  test-timeout: 5m',
    'line 2: settings.test-timeout is not a key of the file. Did you mean "testTimeout"?',
  ],
  [
    'settings:\n  push: true\n  stratgy: merge',
    'line 3: settings.stratgy is not a key of the file. Did you mean "strategy"?',
  ],
  ['settings:\n  strategy: sqash', 'line 2: settings.strategy cannot be "sqash". Did you mean "squash"?'],
  ['settings:\n  lease: 600', 'line 2: settings.lease must be a duration with its unit'],
  [
    'settings:\n  batch: 1.000',
    'line 2: settings.batch must be a whole number, in digits alone, or adaptive',
  ],
  ['settings:\n  batch: -1', 'line 2: settings.batch must be a whole number from 0'],
  ['settings:\n  push:', 'line 2: settings.push must be true or false'],
  ['settings:\n  protect:\n    - a\n    - ../b', 'line 4: settings.protect.1 must be a path'],
  ['settings:\n\tpush: true', 'line 2: Tabs are not allowed'],
  ['settings:\n  push: true\n  push: false', 'line 3: Map keys must be unique, and push is given twice'],
  ['settings:\n  test: ! grep -r TODO .', 'line 2: has a value that starts with "!"'],
  ['settings:\n  test: [ -e built ]', 'line 2: settings.test must be text'],
  ['settings:\n  protect:\n    - *.sql', 'line 3: no anchor above'],
  [
    'settings:\n  name: shop',
    'line 2: settings.name is not in the file, so that one file can set up several',
  ],
  ['settings:\npush: true', 'line 2: push is a setting. Indent it under "settings".'],
])('%j is refused with its cause', (text, message) => expect(() => applied(text)).toThrow(message));

test('a secret is left out wherever it is, and stands for itself only where it was', async () => {
  const [stored, word] = [['plain', 'words', 'only'].join('-'), ['correct', 'horse'].join('')];
  const mask = masking(
    await createFinder([{ kind: 'secret', name: 'S', content: Buffer.from(stored) }], 'key'),
  );
  const setup = {
    settings: { test: `deploy ${stored}`, setup: `npm ci --registry https://me:${word}@example.com` },
    agents: { w: { command: `API_KEY=${word} agent`, options: { token: word, tone: 'polite' } } },
    playbooks: { p: { content: `1. Run: \`curl -H "Authorization: Bearer ghp_${'a1B2c3'.repeat(6)}"\`` } },
  };

  const exported = mask(setup, []) as typeof setup;

  expect(JSON.stringify([exported, difference({}, setup, mask)])).not.toMatch(/plain-words|horse|a1B2/);
  expect(exported.agents.w).toEqual({
    command: `API_KEY=${MARK} agent`,
    options: { token: MARK, tone: 'polite' },
  });
  expect(restoreSecrets(exported, setup, mask)).toEqual({ data: setup, issues: [] });
  expect(restoreSecrets(exported, {}, mask).issues).toHaveLength(5);
  expect(restoreSecrets({ settings: { test: `echo ${MARK}` } }, setup, mask).issues).toHaveLength(1);
});

test('the difference has the lines that change, and what is left out is listed', () => {
  const steps = (third: string) => ['1', '2', third, '4', '5', '6', '7', '8'].join('\n');
  const before = {
    settings: { push: true, batch: 1 },
    agents: { a: { command: steps('3') }, b: {}, constructor: { role: 'worker' } },
  };
  const after = {
    settings: { push: false, batch: 1 },
    agents: { a: { command: steps('x') }, b: {}, c: { role: 'director' } },
  };

  expect(difference(before, after, (it) => it)).toEqual([
    { key: 'settings.push', action: 'change', lines: ['-true', '+false'] },
    { key: 'agents.a.command', action: 'change', lines: [' 1', ' 2', '-3', '+x', ' 4', ' 5', ' …'] },
    { key: 'agents.constructor', action: 'remove', lines: ['-role: worker'] },
    { key: 'agents.c', action: 'add', lines: ['+role: director'] },
  ]);
  expect(leftOut({ settings: { push: false } }, before, after)).toEqual(['settings.batch']);
});
