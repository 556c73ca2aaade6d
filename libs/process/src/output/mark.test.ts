import { expect, test } from '@jest/globals';
import { withoutMark } from './mark';

test('a mark is found wherever the text is cut, and what only begins like it is kept', () => {
  const text = 'a#e#endb#en';
  for (let cut = 0; cut <= text.length; cut++) {
    let marks = 0;
    const reader = withoutMark('#end', () => marks++);

    const read = reader.write(text.slice(0, cut)) + reader.write(text.slice(cut)) + reader.end();

    expect([read, marks]).toEqual(['a#eb#en', 1]);
  }
});
