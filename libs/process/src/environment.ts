import { MARKER_PREFIX } from './tree/tree';

const inherited = new Set(
  [
    'PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE TERM COLORTERM NO_COLOR',
    'XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME',
    'HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy',
    'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE',
    'GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE',
    'NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR PLAYWRIGHT_BROWSERS_PATH',
    'NPM_CONFIG_REGISTRY npm_config_registry PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX GOPROXY',
    'ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RBENV_ROOT GEM_HOME GEM_PATH',
    'PYENV_VERSION CONDA_DEFAULT_ENV RUSTUP_TOOLCHAIN',
    'GOROOT GOPATH GOCACHE GOMODCACHE CARGO_HOME RUSTUP_HOME DOTNET_ROOT',
    'JAVA_HOME MAVEN_HOME GRADLE_USER_HOME SDKMAN_DIR ANDROID_HOME',
    'CC CXX PKG_CONFIG_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR HOMEBREW_PREFIX',
  ].flatMap((group) => group.split(' ')),
);

/** The part of this process's environment that a command may see: how to find tools, and no keys. */
export function inheritedEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      // An outer command's marker is passed on, so that it can end what this process starts.
      ([name]) => inherited.has(name) || name.startsWith('LC_') || name.startsWith(MARKER_PREFIX),
    ),
  );
}
