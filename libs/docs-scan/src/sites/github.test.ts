import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import Slugger from 'github-slugger';
import { github } from './github';

test("headings get the anchors that GitHub's slugger gives them", () => {
  const title = fc.oneof(fc.string(), fc.constantFrom('a', 'A', 'a-1', 'a 1', 'a-1-1', '', 'É!'));
  fc.assert(
    fc.property(fc.array(title, { maxLength: 20 }), (titles) => {
      const headings = titles.map((text) => ({ line: 1, level: 1, text }));
      const slugger = new Slugger();

      expect(github.headingIds({ headings, links: [], ids: [], explicitIds: [], ignored: [] })).toEqual(
        titles.map((it) => slugger.slug(it)),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
