import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/ecosystems'],
  testPathIgnorePatterns: [],
  testTimeout: 600_000,
};
