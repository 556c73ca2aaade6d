import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { runCommand } from '@steward/process';
import { failureReader, filesIn, findSuspects, retestCommand } from '@steward/test-evidence';
import { condaBin, npmFolder } from '../harness/tools';
import { compilers, runners } from './runners';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward runners-')));
afterAll(() => rmSync(dir, { recursive: true }));

function projectOf(sources: Record<string, string>, modules?: string) {
  const root = mkdtempSync(join(dir, 'project-'));
  for (const [path, text] of Object.entries(sources)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  if (modules) symlinkSync(modules, join(root, 'node_modules'));
  // Each file is a change of its own.
  const changes = Object.keys(sources).map((path) => ({ taskId: path, paths: [path] }));

  async function run(command: string) {
    const reader = failureReader();
    const env = {
      ...(process.env as Record<string, string>),
      NODE_OPTIONS: '',
      npm_config_loglevel: 'notice',
      npm_config_update_notifier: 'false',
    };
    const options = { cwd: root, env, secrets: [], recordsDir: join(dir, 'records') };
    const { output } = await runCommand({ ...options, command, onOutput: reader.write });
    const files = filesIn(root);
    const failure = reader.finish({ files, since: 0, secrets: [] });
    const suspects = findSuspects(failure, changes, files);
    return {
      output,
      failure,
      names: failure.tests.map(({ file, name }) => `${file}: ${name}`).sort(),
      suspects: Object.fromEntries(suspects.map(({ path, cause }) => [path, cause])),
    };
  }
  return { root, run };
}

test.concurrent.each(Object.entries(runners))(
  '%s: its failed tests are read, and then run alone',
  async (_, { files, modules, library, program, gate, failed, suspects }) => {
    const project = projectOf(files, library ? join(await npmFolder(library), 'node_modules') : modules);
    const mark = join(project.root, 'rest-ran');
    const path = program ? `PATH='${await condaBin(program)}':$PATH` : '';
    const command = `export MARK='${mark}' ${path}\n${gate}`;

    const whole = await project.run(command);

    expect({ output: whole.output, names: whole.names }).toEqual({
      output: whole.output,
      names: failed.toSorted(),
    });
    expect(whole.suspects).toEqual(suspects);
    expect(whole.failure.otherFailure).toBe(false);
    rmSync(mark);

    const retest = retestCommand(command, whole.failure.tests, filesIn(project.root));
    const alone = await project.run(retest!);

    expect({ retest, output: alone.output, names: alone.names }).toEqual({
      retest,
      output: alone.output,
      names: whole.names,
    });
    expect(['rest-ran', 'injected'].filter((name) => filesIn(project.root).kind(name))).toEqual([]);
  },
);

test.concurrent.each(Object.entries(compilers))(
  '%s: only the file with the error is named',
  async (_, { files, gate, modules }) => {
    const { output, failure, suspects } = await projectOf(files, modules).run(gate);

    const bad = Object.keys(files).find((path) => /bad/i.test(path))!;
    expect({ output, suspects }).toEqual({ output, suspects: { [bad]: 'named' } });
    expect(failure).toMatchObject({ tests: [], isRead: true, otherFailure: true });
  },
);
