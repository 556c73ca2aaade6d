import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

const mayImport = {
  engine: ['engine'],
  api: ['engine'],
  plumbing: ['api', 'engine'],
  workflows: [],
  service: ['api', 'plumbing', 'engine', 'workflows'],
  sdk: ['api', 'engine'],
  deploy: ['api', 'plumbing', 'engine', 'service'],
  cli: ['api', 'sdk', 'engine', 'deploy'],
  test: ['api', 'plumbing', 'engine', 'workflows', 'sdk', 'deploy'],
};
const servers = ['mongodb', 'nice-grpc*', '@grpc/*', '@temporalio/*', '@nats-io/*'];

const depConstraints = Object.entries(mayImport).map(([type, allowed]) => ({
  sourceTag: `type:${type}`,
  onlyDependOnLibsWithTags: allowed.map((other) => `type:${other}`),
  ...(type === 'engine' && { bannedExternalImports: servers }),
}));

export default defineConfig(
  { ignores: ['dist', '.nx', 'libs/api/src/gen'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        { depConstraints, checkDynamicDependenciesExceptions: ['@steward/.*'] },
      ],
      '@typescript-eslint/consistent-type-imports': ['error', { fixStyle: 'inline-type-imports' }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, varsIgnorePattern: '^_$' }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ObjectExpression:has(> SpreadElement) > Property[key.name=/^\\$(and|or|nor)$/]',
          message:
            'A filter that is spread may overwrite this condition, or lose its own. Join them with allOf.',
        },
      ],
    },
  },
  { files: ['services/dashboard/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
  {
    // Tests carry no annotations, so the rules that depend on them are off there.
    files: ['**/*.test.ts', 'test/**/*.ts'],
    rules: Object.fromEntries(
      [
        'no-non-null-assertion',
        'no-unsafe-argument',
        'no-unsafe-assignment',
        'no-unsafe-call',
        'no-unsafe-member-access',
        'no-unsafe-return',
        'restrict-plus-operands',
        'restrict-template-expressions',
        'use-unknown-in-catch-callback-variable',
      ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
);
