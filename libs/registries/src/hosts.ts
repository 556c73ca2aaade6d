import { allowsHost, formatHost, parseHost } from '@steward/process';

const words = (...groups: string[]) => groups.flatMap((group) => group.split(' '));

/** Where packages, toolchains and test browsers are downloaded from. Every sandbox may reach these. */
export const PUBLIC_REGISTRIES = words(
  'registry.npmjs.org registry.npmjs.com registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io',
  'pypi.org pypi.python.org files.pythonhosted.org releases.astral.sh conda.anaconda.org repo.anaconda.com',
  'proxy.golang.org sum.golang.org',
  'index.crates.io static.crates.io static.rust-lang.org',
  'repo.maven.apache.org repo1.maven.org maven.google.com dl.google.com repo.clojars.org',
  'plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org',
  'rubygems.org index.rubygems.org api.nuget.org repo.packagist.org repo.hex.pm builds.hex.pm',
  'cdn.playwright.dev playwright.download.prss.microsoft.com download.cypress.io cdn.cypress.io',
).map((host) => `${host}:443`);

// Anybody can have a repository or a bucket under these names, and so receive what a command sends.
const GENERAL = new RegExp(
  `^(${[
    /((www|api|codeload)\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/,
    /.*\.githubusercontent\.com|dev\.azure\.com|storage\.googleapis\.com|s3([.-][\w.-]+)?\.amazonaws\.com/,
  ]
    .map(({ source }) => source)
    .join('|')})$`,
);

const WEB_ADDRESS = /https?:\/\/[^\s,|"'<>]+/gi;

export function isPublicRegistry(host: string): boolean {
  return allowsHost(PUBLIC_REGISTRIES, host);
}

/** Whether it is a public forge or storage service, which only a person may allow. */
export function isGeneralHost(host: string): boolean {
  return GENERAL.test(parseHost(host)?.name ?? '');
}

/** The hosts of the web addresses in some settings' values, each with its port. */
export function hostsIn(values: string[]): string[] {
  const addresses = values.flatMap((value) => withoutLogins(value).match(WEB_ADDRESS) ?? []);
  const hosts = addresses.flatMap((address) => parseHost(address) ?? []);
  return [...new Set(hosts.map(formatHost))];
}

/** Takes the user, the password and the query out of each web address. */
export function withoutLogins(value: string): string {
  // A password may hold a comma, which also parts the addresses of a list.
  return value
    .replace(/(https?:\/\/)[^\s/]*@/gi, '$1')
    .replace(WEB_ADDRESS, (address) => address.replace(/\?.*/, ''));
}

/** Some registries, such as Gemfury and Cloudsmith, take a token as a part of the address. */
export function mayHoldToken(text: string): boolean {
  return [...text.matchAll(/:\/\/[^/\s]+(\/\S*)/g)].some(([, path = '']) =>
    path.split(/[^\w-]/).some((part) => part.length >= 16 && /[\dA-Z]/.test(part)),
  );
}
