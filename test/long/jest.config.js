import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/long'],
  testPathIgnorePatterns: [],
};
