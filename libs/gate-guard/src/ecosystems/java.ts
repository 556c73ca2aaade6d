import { DomUtils, parseDocument } from 'htmlparser2';
import type { Ecosystem, Reader } from '../model';
import { group, lines, named, unlessAdded, whole } from '../readers';
import { codeOf, everyStatement, outline, type Statement } from '../tests/outline';
import { readOutlined, type Dialect } from '../tests/outlined';

const ANNOTATED = /@([\w.]+\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b/;
const METHOD = /\b(?:void|fun|def|Stream<\w+>|Collection<\w+>) ?("?\w+"?)\(/;

const dialect: Dialect = {
  literals: /(?<comment>\/\/.*|\/\*[^]*?\*\/)|"""[^]*?"""|`[^`\n]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g,
  blocks: 'braces',
  testName(head, around) {
    const name = METHOD.exec(head)?.[1];
    const isJUnit3 = name?.startsWith('test') && /\bextends TestCase\b/.test(around.at(-1) ?? '');
    return ANNOTATED.test(head) || isJUnit3 ? name?.replace(/^"_|"$/g, '') : undefined;
  },
  suite: /\b(?:class|object) (\w+)/,
  function:
    /^(?!(?:if|for|while|try|catch|switch|else|synchronized|when)\b)(?!.*\bclass )(?:.*?[\w>\]] ?(?<=[ >\]])(\w+)\(|.*->$)/,
  setup: /@Before/,
  assertion: /\b(assert|verify|check|expect|should)\w*\b|\bfail\(|^throw\b/,
  catches: [/^try\b/, /^catch\(.*\b(AssertionError|Throwable|Error)\b/],
  skipMark:
    /@([\w.]+\.)?(Ignore|(Disabled|Enabled)\w*)\b(\([^)]*\))?|\benabled=false|\bexpected(Exceptions)?=/g,
  skipCall: /\b(assume[A-Z]\w*|Assumptions\.abort)\(|\bnew (Skip|TestAborted|AssumptionViolated)Exception/,
  otherSkips: (head, around) => [
    ...(/\b(private|static) /.exec(head) ?? []),
    ...around.flatMap((it, depth) =>
      /\babstract /.test(it) || (depth > 0 && !/@Nested|\bstatic /.test(it)) ? 'a class that is not run' : [],
    ),
  ],
  caseList: /@(Value|Csv)Source\((\w+=)?[{[]/g,
};

const CHECKERS = /surefire|failsafe|jacoco|checkstyle|spotbugs|pmd/;

function readPom(text: string) {
  const document = parseDocument(text, { xmlMode: true });
  const all = (
    name: string | ((name: string) => boolean),
    within: Parameters<typeof DomUtils.getElementsByTagName>[1] = document,
  ) => DomUtils.getElementsByTagName(name, within);
  const textOf = (element: ReturnType<typeof all>[number]) =>
    DomUtils.textContent(element).trim().replace(/\s+/g, ' ');
  return { all, textOf };
}

const pomSettings: Reader = (text) => {
  const { all, textOf } = readPom(text);
  const isSwitch =
    /^(skip(Tests|ITs)?|maven\.test\..*|test|groups|excludedGroups|testFailureIgnore|(surefire|failsafe|jacoco|checkstyle)\.(?!.*version).*)$/i;
  const plugins = all('plugin').flatMap((plugin) => {
    const name = all('artifactId', plugin).map(textOf)[0] ?? '';
    const isPart = (tag: string) =>
      (CHECKERS.test(name) ? /^(configuration|goals|phase)$/ : /^(testExcludes|testIncludes)$/).test(tag);
    const parts = all(isPart, plugin).flatMap((part) => all(() => true, part));
    return parts.map((part): [string, unknown] => [name, [part.name, textOf(part)]]);
  });
  const switches = [
    ...all('properties').flatMap((it) => all((tag) => isSwitch.test(tag), it)),
    ...all('testSourceDirectory'),
  ];
  const isParent = all('packaging').some((it) => textOf(it) === 'pom');
  return group([
    ...plugins,
    ...switches.map((it): [string, unknown] => [it.name, textOf(it)]),
    ...(isParent ? [['packaging', 'pom'] as [string, unknown]] : []),
  ]);
};

/** Without its engine, a test is not run and nothing fails. */
const pomLists: Reader = (text) => {
  const { all, textOf } = readPom(text);
  const engines = all('artifactId').filter((it) => /^junit-\w+-engine$/.test(textOf(it)));
  return Object.fromEntries([...all('module'), ...engines].map((it) => [textOf(it), true]));
};

const gradleTests: Reader = (text) => {
  const statements = outline(text, { ...dialect, endsAtNewline: true });
  if (!statements) throw new SyntaxError('its brackets do not pair up');
  const isAboutTests =
    /(^|[.<("_])(test|Test|check|testing)\b(?!\w)|\b(ignoreFailures|excludedTaskNames|taskGraph)\b|\benabled=false/;
  const find = (within: Statement[]): Statement[] =>
    within.flatMap((it) => {
      if (/^(dependencies|plugins)$|^import /.test(it.text)) return [];
      return isAboutTests.test(it.text) ? it : find(it.block ?? []);
    });
  return group(
    everyStatement(find(statements).map((it) => ({ text: codeOf(it) }))).map((it) => ['test', it.text]),
  );
};

const bySurefire = /(^|\/)src\/test\/.*\/?(Test[^/]*|(Test|Tests|TestCase))\.\w+$/;
const byGradle = /(^|\/)src\/\w*[tT]est\//;

export const java: Ecosystem = {
  runners: { mvn: bySurefire, mvnw: bySurefire, gradle: byGradle, gradlew: byGradle },
  testFiles: /((^|\/)(src\/\w*[tT]est|tests?)\/.*|Tests?)\.(java|kt)$/,
  readTests: (text, path) => readOutlined({ ...dialect, endsAtNewline: path.endsWith('.kt') }, text, path),
  settings: [
    { files: named('pom.xml'), read: pomSettings },
    { files: named('pom.xml'), read: pomLists, weakens: unlessAdded },
    { files: named('.mvn/(maven|jvm).config', 'junit-platform.properties', 'testng.xml'), read: whole },
    { files: /\.gradle(\.kts)?$/, read: gradleTests },
    {
      files: named('settings.gradle(.kts)?'),
      weakens: unlessAdded,
      read: (text) =>
        Object.fromEntries(
          (text.match(/^\s*include\b.*/gm) ?? [])
            .flatMap((line) => line.match(/(?<=['"])[\w:.-]+(?=['"])/g) ?? [])
            .map((it) => [it, true]),
        ),
    },
    { files: named('gradle.properties'), read: lines(/^[\w.]*(skip|ignoreFailures|dry-?run)/i) },
  ],
};
