/** The public package registries, which every sandbox may reach. */
export const REGISTRIES = [
  'registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org',
  'pypi.org files.pythonhosted.org',
  'proxy.golang.org sum.golang.org',
  'index.crates.io static.crates.io static.rust-lang.org',
  'repo.maven.apache.org repo1.maven.org',
].flatMap((hosts) => hosts.split(' ').map((host) => `${host}:443`));
