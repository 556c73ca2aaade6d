import { appendFile, mkdtemp, realpath, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { jsTools } from '../harness/dead-code-tools';
import { cleanEnv, root, run, stewardBin } from '../harness/programs';
import { alreadyDead, newRepository, plant, sources, workspaceOf } from './cleanup-corpus';
import { must, unpacked } from './docs-corpus';
import { check, duration, inTurns, median, ratio, time, type Row } from './measure';

const ROUNDS = 3;

export async function* cleanupSuite(): AsyncGenerator<Row> {
  const knipBin = join(await jsTools(), 'node_modules/knip/bin/knip.js');
  const top = await realpath(await mkdtemp(join(tmpdir(), 'steward-bench-')));
  const env = cleanEnv(top);

  async function steward(cwd: string): Promise<string[]> {
    const flags = ['--json', '--no-tools', '--no-cache'];
    const { status, stdout, stderr } = await run(
      process.execPath,
      [stewardBin, 'cleanup', 'scan', ...flags],
      { cwd, env },
    );
    check(status <= 1, `the scan failed: ${stderr}`);
    return JSON.parse(stdout).findings.flatMap((it) =>
      it.kind === 'file' && it.confidence !== 'low' ? it.path : [],
    );
  }
  async function knip(cwd: string): Promise<string[] | undefined> {
    const { stdout } = await run(process.execPath, [knipBin, '--reporter=json', '--no-progress'], {
      cwd,
      env,
    });
    const report = stdout.split('\n').find((line) => line.startsWith('{"files"'));
    return report && JSON.parse(report).files;
  }

  try {
    const own = join(top, 'steward');
    await must('git', ['clone', '--quiet', root, own]);
    await must('cp', ['-R', join(root, 'libs/api/src/gen'), join(own, 'libs/api/src')]);
    const { repo, files } = await workspaceOf(join(top, 'large'), own, 5000);
    await symlink(join(root, 'node_modules'), join(own, 'node_modules'));

    const projects = [
      { name: 'this repository', dir: own, planted: await plant(own, 'libs/paths/src/overlap.ts') },
    ];
    for (const [name, beside] of Object.entries(sources)) {
      const { dir } = await newRepository(join(top, name), await unpacked(name));
      projects.push({ name, dir, planted: await plant(dir, beside) });
    }
    for (const { name, dir, planted } of projects) {
      const [ours, theirs] = [await steward(dir), await knip(dir)];
      const alarms = (found: string[]) =>
        found.filter((path) => !planted.includes(path) && !alreadyDead[name]?.test(path));
      const score = (found: string[]) =>
        `${found.filter((path) => planted.includes(path)).length} of ${planted.length} caught, ${alarms(found).length} false`;
      for (const path of alarms(ours)) console.error(`${name}: ${path} was proposed`);
      const [cold = 0, knipMs = 0] = await inTurns(
        ROUNDS,
        () => time(() => steward(dir)),
        () => time(() => knip(dir)),
      );
      yield {
        measure: `${name}, cold`,
        steward: `${score(ours)}, ${duration(cold)}`,
        baseline: theirs ? `knip: ${score(theirs)}, ${duration(knipMs)}` : 'knip failed',
        result: theirs ? ratio(cold, knipMs) : '',
        target: {
          text: 'none false, at most 0.5 ×',
          met: alarms(ours).length === 0 && (!theirs || cold <= knipMs / 2),
        },
      };
    }

    async function hook(hook_event_name: string) {
      const input = JSON.stringify({ hook_event_name, session_id: 'bench', cwd: repo.dir });
      return (await run('sh', [join(root, 'plugin/hooks/run.sh')], { env, input })).stdout;
    }
    // A path that this file spelled out would count as a use of all its exports.
    const [edited = ''] = (await repo.git('ls-files', '*/queue-policy/src/order*')).split('\n');
    const [turns, prompts]: [number[], number[]] = [[], []];
    for (let turn = 0; turn <= 7; turn++) {
      prompts.push(await time(() => hook('UserPromptSubmit')));
      await appendFile(join(repo.dir, edited), `export const unused${turn} = 1;\n`);
      turns.push(
        await time(async () =>
          check((await hook('Stop')).includes(`unused${turn}`), 'the hook missed an export'),
        ),
      );
    }
    const additions: number[] = [];
    for (let turn = 0; turn < 3; turn++) {
      await hook('UserPromptSubmit');
      await appendFile(join(repo.dir, dirname(edited), `spare${turn}.ts`), 'export const spare = 1;\n');
      additions.push(
        await time(async () =>
          check((await hook('Stop')).includes(`spare${turn}`), 'the hook missed a file'),
        ),
      );
    }
    const [first = 0, ...later] = turns;
    const [node = 0] = await inTurns(7, () => time(() => run(process.execPath, ['-e', ''])));
    const row = (measure: string, ms: number) => ({
      measure,
      steward: duration(ms),
      baseline: `node: ${duration(node)}`,
      result: ratio(ms, node),
    });
    yield {
      ...row(`The hook after a turn, ${files.toLocaleString('en')} source files`, median(later)),
      target: { text: 'under 1 s', met: median(later) < 1000 },
    };
    yield row('The same after a turn that adds a file', median(additions));
    yield row('The same with an empty cache', first);
    yield row('The hook before a turn', median(prompts));
  } finally {
    await rm(top, { recursive: true, force: true });
  }
}
