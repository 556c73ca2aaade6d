import { expect, test } from '@jest/globals';
import { withoutComments } from './visible';

const HIDDEN = '\n(An unclosed HTML comment hides the rest on the forge.)';

test.each([
  ['a<!-- b -->c<!-->d', 'acd'],
  ['It fails on <!-- in a page.\n\nAlways.', 'It fails on <!-- in a page.\n\nAlways.'],
  ['<!-- a -->\nOn `<!--`:\r\n```\r\n<!-- b\r\n```\r\nc', '\nOn `<!--`:\r\n```\r\n<!-- b\r\n```\r\nc'],
  ['a\n<!-- b\n\nc', `a\n${HIDDEN}`],
  ['a <!-- b\n\n> <div><!-- c', `a <!-- b\n\n> <div>${HIDDEN}`],
  ['```\na\n```\n<!-- b\n```', `\`\`\`\na\n\`\`\`\n${HIDDEN}`],
  ['a\n\n[b]: c "<!-- d"', `a\n\n[b]: c "${HIDDEN}`],
])('%j shows as %j', (text, shown) => {
  expect(withoutComments(text)).toBe(shown);
});
