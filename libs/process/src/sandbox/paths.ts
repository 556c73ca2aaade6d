import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';

const words = (...groups: string[]) => groups.flatMap((group) => group.split(' '));

/** All that a sandbox shows of the machine, besides toolchains. Users' files and services' sockets lie elsewhere. */
export const SYSTEM = words(
  '/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /etc/resolv.conf /var/cache/fontconfig',
  '/snap /nix/store /gnu/store /run/current-system /home/linuxbrew/.linuxbrew',
);

/** Root can read these, and git's settings can hold a login. */
export const SYSTEM_SECRETS = words(
  '/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/pki/tls/private',
  '/etc/gitconfig /etc/krb5.keytab /etc/kubernetes /etc/rancher /etc/docker /etc/letsencrypt',
);

const IN_HOME = words(
  '.nvm .fnm .local/share/fnm .volta .bun/bin .deno/bin .asdf .local/share/mise .tool-versions .nix-profile',
  '.pyenv .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx',
  '.rbenv .rustup .cargo/bin .sdkman/candidates .local/share/claude',
);

const VARIABLES = words(
  'NVM_DIR FNM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RBENV_ROOT',
  'GOROOT RUSTUP_HOME DOTNET_ROOT JAVA_HOME MAVEN_HOME ANDROID_HOME PLAYWRIGHT_BROWSERS_PATH',
  'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE',
);

/** Where the programs that this environment names may be installed. Many of the paths will not exist. */
export function toolchains(env: NodeJS.ProcessEnv, home: string): string[] {
  const folders = [dirname(process.execPath), ...(env.PATH ?? '').split(delimiter)];
  // Never the whole parent of a `bin`: that of ~/.cargo/bin holds a login, and that of ~/.local/bin, keyrings.
  const libraries = folders
    .filter((folder) => basename(folder) === 'bin')
    .flatMap((folder) => ['lib', 'lib64', 'libexec', 'include'].map((name) => join(dirname(folder), name)));
  return [
    ...folders,
    ...libraries,
    ...IN_HOME.map((path) => join(home, path)),
    ...VARIABLES.map((name) => env[name] ?? ''),
  ].filter((path) => isAbsolute(path));
}
