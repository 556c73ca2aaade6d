import { readFileSync } from 'node:fs';

const { paths } = JSON.parse(readFileSync(new URL('tsconfig.base.json', import.meta.url))).compilerOptions;

export default {
  roots: ['libs', 'services', 'workflows', 'deploy', 'test'],
  testMatch: ['**/*.test.ts'],
  // These are run by `npm run test:agents`, `npm run test:ecosystems` and `npm run test:long`.
  testPathIgnorePatterns: ['<rootDir>/test/agents/', '<rootDir>/test/ecosystems/', '<rootDir>/test/long/'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023', parser: { syntax: 'typescript' } } }] },
  moduleNameMapper: Object.fromEntries(
    Object.entries(paths).map(([alias, [path]]) => [
      `^${alias.replace('*', '(.*)')}$`,
      `<rootDir>/${path.replace('*', '$1')}`,
    ]),
  ),
  globalSetup: '<rootDir>/test/harness/jest/setup.js',
  globalTeardown: '<rootDir>/test/harness/jest/teardown.js',
  testSequencer: '<rootDir>/test/harness/jest/sequencer.js',
  reporters: ['<rootDir>/test/harness/jest/admission.js', 'default'],
  // The most that may run at once. The first reporter lets in fewer while the CPUs are busy.
  maxWorkers: 6,
  // It only ends a test that hangs. No test asserts a speed.
  testTimeout: 300_000,
};
