import base from '../jest.config.js';

// `npm test` and `npm run test:long` as one run, so that short files fill the time in which long ones wait.
export default {
  ...base,
  rootDir: '..',
  testPathIgnorePatterns: ['<rootDir>/test/agents/', '<rootDir>/test/ecosystems/'],
};
