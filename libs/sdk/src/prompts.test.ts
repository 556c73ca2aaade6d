import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { buildAgentPrompt, loadRolePrompt } from './prompts';

const projectRoot = mkdtempSync(join(tmpdir(), 'prompts-'));
const folder = join(projectRoot, '.steward/prompts');
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, 'steward-merge.md'), Buffer.from('\uFEFFBe strict.\r\nAlways.', 'utf16le'));
afterAll(() => rmSync(projectRoot, { recursive: true }));

test("a project's file replaces its part of the prompt, and no other", () => {
  const { prompt, source } = loadRolePrompt('steward', 'merge', { projectRoot });

  expect(prompt).toBe(`${loadRolePrompt('steward').prompt}\n\nBe strict.\nAlways.`);
  expect(source).toBe('.steward/prompts/steward-merge.md');
  expect(loadRolePrompt('steward', 'docs', { projectRoot }).source).toBe('built-in');
});

test('the task and the instructions follow the role', () => {
  const options = { taskContext: 'Add $& OAuth', additionalInstructions: 'Be brief.', projectRoot };

  expect(buildAgentPrompt({ role: 'worker', ...options })).toBe(
    `${loadRolePrompt('worker').prompt}\n\n## Your task\n\nAdd $& OAuth\n\n## Additional instructions\n\nBe brief.`,
  );
});

test('a link is not followed, and a wrong name or folder is refused', () => {
  symlinkSync('steward-merge.md', join(folder, 'director.md'));

  expect(loadRolePrompt('director', undefined, { projectRoot })).toMatchObject({
    source: 'built-in',
    warnings: [expect.stringContaining('is a link')],
  });
  expect(() => loadRolePrompt('steward', 'doc')).toThrow('Did you mean "docs"?');
  expect(() => loadRolePrompt('worker', 'docs')).toThrow('only for a steward');
  expect(() => loadRolePrompt('worker', undefined, { projectRoot: join(folder, 'no') })).toThrow(
    'not a folder',
  );
});
