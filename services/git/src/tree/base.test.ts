import { expect, test } from '@jest/globals';
import { land } from '../origin/land';
import { newProject } from '../repository.fixture';
import { findBase } from './base';

test("only a change's own commits show, whether the one beneath it waits, has landed or was merged with others", async () => {
  const project = await newProject({ start: 'x' });
  const { branch, remote, origin, mirror, inMirror, base } = project;
  const lower = await branch({ lower: 'x' });
  const upper = await branch({ upper: 'x' }, lower);
  const side = await branch({ side: 'x' });
  const both = await branch({ side: 'x', mine: 'x' }, lower, side);
  await origin.fetch();
  const shown = async (tip: string, commit: string, beneath: string[]) =>
    inMirror.git('diff', '--name-only', (await findBase(mirror, tip, commit, beneath)) ?? base, commit);

  expect(await shown(base, upper, [])).toBe('lower\nupper');
  expect(await shown(base, upper, [lower])).toBe('upper');
  expect(await shown(base, lower, [lower])).toBe('lower');
  expect(await shown(base, both, [lower, side])).toBe('mine');

  const move = await project.moveOf(lower);
  await land(origin, move);
  const later = await remote.commit('main', [move.tip], { lower: 'changed' });
  await origin.fetch();
  expect(await shown(later, upper, [])).toBe('upper');
  // The target was rewound, so the lower commit would land again.
  expect(await shown(base, upper, [])).toBe('lower\nupper');
});
