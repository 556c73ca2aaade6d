import { cp, mkdtemp } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { root, type Stack } from '../harness';
import { succeed } from '../harness/programs';

export function grpcExampleScenarios(stack: Stack) {
  test.each([
    ['python', 'Hello from Python', 'INVALID_ARGUMENT'],
    ['go', 'Hello from Go', 'InvalidArgument'],
  ])('the example of gRPC in %s generates its stubs and does a task', async (language, title, code) => {
    const dir = await mkdtemp(join(stack.dir, 'example-'));
    const example = join('examples/grpc', language);
    const isShipped = (path: string) => !/\/(steward\/internal|gen|\.venv)$/.test(path);
    for (const path of ['proto', example])
      await cp(join(root, path), join(dir, path), { recursive: true, filter: isShipped });
    const { steward } = await stack.project();
    const env = {
      // The example fetches its packages with this user's settings, and Go keeps what it compiled in their cache.
      ...process.env,
      PATH: [join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter),
      STEWARD_ADDRESS: stack.address,
      STEWARD_PROJECT: (await steward.getProject()).name,
      STEWARD_TOKEN: (await steward.createToken({ role: 'agent' })).token,
    };

    const output = await succeed('sh', [join(dir, example, 'run.sh')], { env });

    const tasks = await steward.listTasks();
    expect(tasks).toMatchObject([{ title, resolution: 'done' }]);
    const { id } = tasks[0]!;
    expect(output).toBe(
      `created ${id} open\nclaimed ${id} in_progress\ncompleted ${id} closed\nrefused ${code} title\n`,
    );
  });
}
