import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { FLUSH, packet } from '@steward/git';
import { pushToMirror } from './push';
import { plainGit } from './repository';
import { mirrorAndClone, sh } from './repository.fixture';

test('small work takes one request, and git pushes what is large or stands on a commit that the mirror lacks', async () => {
  const { dir, mirror: source, commit } = mirrorAndClone();
  const base = await commit({ a: 'a' });
  sh(dir, 'git clone -q --bare mirror served.git');
  const served = join(dir, 'served.git');
  const methods: string[] = [];
  const server = createServer((request, response) => {
    void buffer(request).then((input) => {
      const isGet = request.method === 'GET';
      methods.push(request.method!);
      const args = ['receive-pack', '--stateless-rpc', ...(isGet ? ['--advertise-refs'] : []), served];
      response.setHeader(
        'content-type',
        `application/x-git-receive-pack-${isGet ? 'advertisement' : 'result'}`,
      );
      if (isGet) response.write(packet('# service=git-receive-pack\n') + FLUSH);
      response.end(spawnSync('git', args, { input }).stdout);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/served.git`;
  const remote = { url, access: { config: { 'http.proxy': '' } } };

  async function push(name: string, id: string, fetched: string) {
    const ref = `refs/work/${name}`;
    await pushToMirror((args, options) => plainGit(source, args, options), remote, {
      commit: id,
      ref,
      fetched: [fetched],
    });
    expect(sh(served, `git fsck --no-dangling; git rev-parse ${ref}`)).toBe(id);
    return methods.splice(0);
  }

  try {
    expect(await push('small', await commit({ b: 'b' }), base)).toEqual(['POST']);
    const lost = await commit({ c: 'c' });
    expect(await push('on-lost', await commit({ d: 'd' }), lost)).toEqual(['POST', 'GET', 'POST']);
    const large = await commit({ e: randomBytes(5 * 2 ** 20).toString('base64') });
    expect((await push('large', large, base))[0]).toBe('GET');
  } finally {
    server.close().closeAllConnections();
  }
});
