import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/agents'],
  testPathIgnorePatterns: [],
  testTimeout: 600_000,
};
