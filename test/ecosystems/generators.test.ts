import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { folderOf } from '../docs/folder';
import { run } from '../harness/programs';
import { linkTester, withLinks } from './built-site';
import { samples } from './generators';

const { STEWARD_TEST_GENERATORS: installed = '', PATH } = process.env;
const env = {
  PATH:
    ['python/bin', 'conda/bin', 'node_modules/.bin'].map((it) => `${join(installed, it)}:`).join('') + PATH,
  LANG: 'C.UTF-8',
};

test.each(Object.entries(samples))(
  "%s: each link's verdict is that of the site as it is built",
  async (_, sample) => {
    const { files, placed } = withLinks(sample);
    const folder = folderOf(files);
    const { findings, unchecked } = await folder.scan({ only: ['links'] });
    const [program, ...args] = sample.command;
    if (program === 'vitepress')
      symlinkSync(join(installed, 'node_modules'), join(folder.dir, 'node_modules'));

    const built = await run(program, args, { cwd: folder.dir, env: { ...env, HOME: folderOf({}).dir } });

    expect(built).toMatchObject({ status: 0 });
    const works = linkTester(join(folder.dir, sample.output), sample.base);
    const verdicts = placed.map(({ file, line, link, text }) => {
      const isAt = (it) => it.file === file && it.line === line;
      const ours = findings.some(isAt) ? 'broken' : unchecked.some(isAt) ? 'unchecked' : 'sound';
      return { link: `${file}: ${link}`, ours, real: works(text) ? 'sound' : 'broken' };
    });
    expect(
      verdicts
        .filter(({ ours, real }) => ours !== real)
        .map(({ link, ours, real }) => `${link} is ${real}, not ${ours}`),
    ).toEqual([]);
    expect(new Set(verdicts.map(({ real }) => real))).toEqual(new Set(['sound', 'broken']));
  },
);
