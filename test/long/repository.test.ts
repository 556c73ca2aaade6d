import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { root, run } from '../harness/programs';
import { condaBin } from '../harness/tools';

const read = (path: string) => readFile(join(root, path), 'utf8');

test('actionlint and ShellCheck pass the workflow and .ci/run, and notice a misspelt key', async () => {
  const bin = await condaBin('actionlint', 'shellcheck');
  const env = { PATH: [bin, process.env.PATH].join(delimiter) };
  const lint = (program: string, args: string[], input?: string) =>
    run(join(bin, program), args, { cwd: root, env, input });
  const broken = (await read('.github/workflows/ci.yml')).replace('timeout-minutes', 'timeout-minute');

  expect(await lint('actionlint', [])).toEqual({ status: 0, stdout: '', stderr: '' });
  expect(await lint('shellcheck', ['.ci/run'])).toEqual({ status: 0, stdout: '', stderr: '' });
  expect(await lint('actionlint', ['-'], broken)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('timeout-minute'),
  });
}, 900_000);

test.each([
  ['package-lock.json', /"name": "steward",\s+"version": "(.+)"/g],
  ['plugin/.claude-plugin/plugin.json', /"version": "(.+)"/g],
  ['helm/Chart.yaml', /^(?:version|appVersion): (.+)/gm],
  ['docker-compose.yml', /\bsteward:(\d+\.[\w.-]+)/g],
  ['docs/reference/embeddings.md', /^FROM steward:(.+)/gm],
])("%s names the package's version", async (path, pattern) => {
  const { version } = JSON.parse(await read('package.json'));

  expect(new Set([...(await read(path)).matchAll(pattern)].map(([, named]) => named))).toEqual(
    new Set([version]),
  );
});
