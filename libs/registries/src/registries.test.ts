import { expect, test } from '@jest/globals';
import {
  isGeneralHost,
  registriesInFile,
  registriesInVariables,
  shareableSettings,
  shareableVariables,
} from '.';

const LOGIN = ['made', 'up', 'login'].join('-');
const [mirror, other] = ['https://mirror.test/path', 'https://other.test/path'];
const withLogin = mirror.replace('//', `//me:${LOGIN}@`);

test.each([
  ['.npmrc', `@team:registry = ${withLogin}\n; registry=${other}\ninit-author-url=${other}`],
  ['web/.yarnrc', `"@team:registry" "${mirror}"`],
  ['.yarnrc.yml', `npmScopes:\n  team:\n    npmRegistryServer: ${mirror}\n    npmPublishRegistry: ${other}`],
  ['bunfig.toml', `[install.scopes]\nteam = { url = "${mirror}" }`],
  ['package-lock.json', `{"resolved": "${mirror}/a.tgz", "funding": {"url": "${other}"}}`],
  ['yarn.lock', `a@1:\n  resolved "${mirror}/a.tgz#00"`],
  ['pnpm-lock.yaml', `resolution: {integrity: x, tarball: ${mirror}/a.tgz}`],
  ['pyproject.toml', `[project.urls]\nhome = "${other}"\n[[tool.uv.index]]\nurl = "${mirror}"`],
  ['pyproject.toml', `[[tool.poetry.source]]\nurl = "${mirror}"`],
  ['uv.lock', `source = { registry = "${mirror}" }\nsource = { git = "${other}" }`],
  ['poetry.lock', `type = "legacy"\nurl = "${mirror}"\ntype = "git"\nurl = "${other}"`],
  ['requirements/dev.txt', `--extra-index-url=${mirror} # not ${other}\nsix`],
  ['requirements.txt', `-i ${mirror}`],
  ['pip.conf', `[global]\nextra-index-url =\n    ${mirror}\nproxy = ${other}`],
  ['.env.local', `export GOPROXY="${mirror},direct"\nAPI=${other}`],
  ['.cargo/config.toml', `[registries.team]\nindex = "sparse+${mirror}"`],
  [
    'Cargo.lock',
    `source = "registry+https://github.com/rust-lang/crates.io-index"\nsource = "sparse+${mirror}"`,
  ],
  [
    'app/pom.xml',
    `<project><url>${other}</url><repositories><repository><url>${mirror}</url></repository></repositories>
    <distributionManagement><repository><url>${other}</url></repository></distributionManagement></project>`,
  ],
  ['gradle/wrapper/gradle-wrapper.properties', `distributionUrl=${mirror.replace(':', '\\:')}`],
  ['build.gradle.kts', `repositories { maven { url = uri("${mirror}") } }`],
])('finds the registry in %s, however the file was saved', (path, text) => {
  const windows = `\uFEFF${text.replaceAll('\n', '\r\n')}`;

  for (const bytes of [Buffer.from(text), Buffer.from(windows), Buffer.from(windows, 'utf16le')])
    expect(registriesInFile(path, bytes)).toEqual(['mirror.test:443']);
});

test('a file that cannot be parsed names no registry', () => {
  expect(registriesInFile('uv.toml', Buffer.from(`index-url = "${mirror}`))).toEqual([]);
});

test.each([
  [
    '.npmrc',
    `registry=${withLogin}\n//mirror.test/:_authToken=${LOGIN}\n# ${LOGIN}\n@a:registry=\${UNSET}\ncafile=/ca.pem`,
    `registry=${mirror}\ncafile=/ca.pem\n`,
  ],
  [
    '.yarnrc.yml',
    `npmRegistryServer: ${mirror}?key=${LOGIN}\nnpmAuthToken: ${LOGIN}`,
    `npmRegistryServer: ${mirror}\n`,
  ],
  [
    'pip.conf',
    `[global]\nclient-cert = /key.pem\n[install]\nextra-index-url = ${other}\n  ${withLogin}`,
    `[install]\nextra-index-url = ${other} ${mirror}\n`,
  ],
  [
    'uv.toml',
    `[[index]]\nurl = "${withLogin}"\ndefault = true`,
    `[[index]]\nurl = "${mirror}"\ndefault = true\n`,
  ],
  ['go/env', `GOPROXY=${other},${withLogin}|direct\nGOAUTH=${LOGIN}`, `GOPROXY=${other},${mirror}|direct\n`],
  [
    '.cargo/config.toml',
    `[registries.a]\nindex = "sparse+${withLogin}"\ntoken = "${LOGIN}"\n[build]\nrustc-wrapper = "x"`,
    `[registries.a]\nindex = "sparse+${mirror}"\n`,
  ],
  [
    'settings.xml',
    `<?xml version="1.0"?><settings><!-- ${LOGIN} --><servers><server><password>${LOGIN}</password></server></servers>
    <mirrors><mirror><id>a&amp;b</id><url>${withLogin}</url></mirror></mirrors></settings>`,
    `<settings><mirrors><mirror><id>a&#38;b</id><url>${mirror}</url></mirror></mirrors></settings>`,
  ],
])('%s is shared without its logins', (path, text, expected) => {
  expect(shareableSettings(path, Buffer.from(text)).text).toBe(expected);
});

test('variables name registries, and are shared without their logins', () => {
  const env = {
    PIP_INDEX_URL: mirror.replace('//', `//me:a,b@${LOGIN}@`),
    npm_config_registry: 'http://localhost:4873',
    NPM_TOKEN: LOGIN,
    API_URL: other,
  };

  expect(registriesInVariables(env)).toEqual(['mirror.test:443', 'localhost:4873']);
  expect(shareableVariables(env)).toEqual({
    PIP_INDEX_URL: mirror,
    npm_config_registry: 'http://localhost:4873',
  });
});

test("a public forge or storage service is general, and a team's own bucket is not", () => {
  const general = ['github.com:443', 'raw.githubusercontent.com:443', 's3.eu-west-1.amazonaws.com:443'];

  expect([...general, 'team.s3.amazonaws.com:443', 'npm.pkg.github.com:443'].filter(isGeneralHost)).toEqual(
    general,
  );
});
