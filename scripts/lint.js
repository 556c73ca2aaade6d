import { run } from './run.js';

run('buf', ['lint']);
run('buf', ['breaking', '--against', 'test/stored/api.binpb']);
run('buf', ['format', '--diff', '--exit-code']);
run('prettier', ['--check', '--log-level', 'warn', '.']);
// Finds import cycles, and imports that run the wrong way in the runner.
run('oxlint', ['--deny-warnings']);
// The module boundary rule reads Nx's cached project graph, and passes silently without one.
run('nx', ['show', 'projects'], { stdio: ['ignore', 'ignore', 'inherit'] });
run('eslint', ['--max-warnings', '0', '.']);
