import { expect, test } from '@jest/globals';
import { parsePage } from './parse';
import { restored, stored, type Stored } from './stored';

test.each([
  '',
  '#\n',
  '---\ntitle: A\n---\n# One 1 {#own}\n\nTwo\nlines\n---\n\n<h3 id="x">Tag &#0;</h3>\n\n## &#0;\n[a](b.md) <!-- steward-ignore -->',
  '<!-- This file is generated -->',
])('the cache gives back all that was read of %j', (text) => {
  const { webLinks: _, fences: __, spans: ___, ...page } = parsePage(text, 'github', false);

  const back = restored(JSON.parse(JSON.stringify(stored(page))) as Stored);

  expect(Object.fromEntries(Object.keys(page).map((key) => [key, Reflect.get(back, key)]))).toEqual(page);
});
