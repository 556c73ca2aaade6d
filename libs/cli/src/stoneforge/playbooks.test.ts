import { expect, test } from '@jest/globals';
import { readPlaybook } from '@steward/playbook';
import { fromPrompt, fromTemplate } from './playbooks';

const template = (name, steps, more = {}) => ({
  id: name,
  type: 'playbook',
  name,
  title: name,
  steps,
  ...more,
});
const shell = (id, command, more = {}) => ({ id, title: id, runtime: 'shell', command, ...more });

test('a template runs its own and its inherited steps, each after those that it depends on', async () => {
  const base = template(
    'base',
    [shell('build', 'make old'), shell('test', 'make test', { dependsOn: ['lint'] })],
    {
      variables: [{ name: 'level', default: 1 }, { name: 'note' }],
    },
  );
  const child = template(
    'child',
    [shell('build', "make\necho '```'", { timeout: 5000 }), shell('lint', 'make lint')],
    {
      extends: ['Base'],
      variables: [{ name: 'version', required: true }],
    },
  );

  expect(await readPlaybook(fromTemplate(child, [base, child], '1. Not a step'))).toMatchObject({
    problems: [],
    steps: [
      { title: 'build', command: "make\necho '```'", timeoutMs: 5000 },
      { command: 'make lint' },
      { command: 'make test' },
    ],
    variables: [
      { name: 'level', defaultValue: '1' },
      { name: 'note', defaultValue: '' },
      { name: 'version', defaultValue: undefined },
    ],
  });
});

test('only a plain shell step becomes a command', async () => {
  const prose = '## Steps\n1. Run: `rm -r a`\n2. Then\n```bash run\nrm -r b\n```';
  const steps = [
    { id: 'a', title: 'Run: `rm -r c`', description: prose },
    shell('b', "deploy '{{version}}'"),
    shell('c', 'deploy', { condition: '{{live}}' }),
    { id: 'd', title: '```', runtime: 'python', code: 'print(1)' },
  ];

  expect(await readPlaybook(fromTemplate(template('t', steps), [], ''))).toMatchObject({
    problems: [],
    steps: ['rm -r b', 'environment variable', '{{live}}', 'print(1)'].map((text) => ({
      kind: 'instruction',
      instruction: expect.stringContaining(text),
    })),
  });
  expect(await readPlaybook(fromPrompt(prose))).toMatchObject({
    problems: [],
    steps: [{ kind: 'instruction' }],
  });
});

test.each([
  [template('t', [], { extends: ['t'] }), 't extends itself'],
  [template('t', [], { extends: ['gone'] }), 'it extends gone, which is not in the export'],
  [template('t', [shell('a', 'true', { dependsOn: ['a'] })]), 'in a cycle'],
])('a template that cannot be put in order is refused (%#)', (playbook, message) => {
  expect(() => fromTemplate(playbook, [playbook], '')).toThrow(message);
});
