import { expect, test } from '@jest/globals';
import { wrap } from './layout';

test('wrap breaks sentences, but no command and no table', () => {
  expect(wrap('Log in with `codex login` and try again.\n\ngate  npm test --silent', 16)).toBe(
    'Log in with\n`codex login`\nand try again.\n\ngate  npm test --silent',
  );
});
