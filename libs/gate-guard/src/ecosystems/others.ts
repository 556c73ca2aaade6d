import type { Ecosystem } from '../model';
import { named, whole } from '../readers';
import { readLines } from '../tests/lines';

const CODE =
  'rb|php|cs|fs|swift|scala|groovy|clj|exs?|erl|hs|ml|dart|lua|c|cc|cpp|m|zig|jl|[rR]|pl|t|sh|bash|bats|feature';

/** Tests in these languages are read line by line. */
export const others: Ecosystem = {
  runners: { rspec: /(^|\/)spec\/.*_spec\.rb$/, phpunit: /Test\.php$/, bats: /\.bats$/ },
  readTests: readLines,
  testFiles: new RegExp(
    `((^|/)([tT]ests?|specs?|t|features)/.*|[._-](test|spec)s?|[a-z](Test|Spec)s?|(^|/)test[_-][^/]*)\\.(${CODE})$|\\.bats$`,
  ),
  settings: [
    { files: named('.?[jJ]ustfile'), tools: ['just'], hasCommands: true, read: whole },
    { files: named('[tT]askfile(.dist)?.ya?ml'), tools: ['task'], hasCommands: true, read: whole },
    { files: named('Rakefile'), tools: ['rake'], read: whole },
    { files: named('.rspec', 'phpunit.xml(.dist)?', '[^/]*.runsettings', 'dart_test.yaml'), read: whole },
    {
      files: named('deno.jsonc?'),
      tools: ['deno'],
      read: (text) => ({ '': text.match(/"(tasks|test|exclude)"\s*:\s*[[{][^\]}]*/g) }),
    },
    {
      files: named('.pre-commit-config.yaml'),
      tools: ['pre-commit'],
      read: (text) => whole(text.replace(/^\s*rev:.*/gm, '')),
    },
  ],
};
