import { hostsIn, withoutLogins } from './hosts';

const anyOf = (...patterns: RegExp[]) =>
  new RegExp(`^(${patterns.map(({ source }) => source).join('|')})$`, 'i');

export const REGISTRY_VARIABLE = anyOf(
  /(p?npm|bun)_config_(.+:)?registry|npm_config_disturl|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY/,
  /(PIP|UV)_((EXTRA_)?INDEX_URL|FIND_LINKS)|UV_(DEFAULT_)?INDEX|UV_PYTHON_INSTALL_MIRROR|PIPENV_PYPI_MIRROR/,
  /GOPROXY|GOSUMDB|CARGO_REGISTRIES_\w+_INDEX|RUSTUP_DIST_SERVER|MVNW_REPOURL/,
  /(NVM_)?NODEJS_ORG_MIRROR|(PLAYWRIGHT_(\w+_)?DOWNLOAD_HOST|PUPPETEER_DOWNLOAD_BASE_URL|CYPRESS_DOWNLOAD_MIRROR)/,
);

export const HARMLESS_VARIABLE = anyOf(
  /npm_config_(cafile|strict_ssl|nodedir|update_notifier)|NODE_USE_SYSTEM_CA/,
  /PIP_(TRUSTED_HOST|DEFAULT_TIMEOUT|DISABLE_PIP_VERSION_CHECK)|UV_(NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST)/,
  /GO(PRIVATE|NOPROXY|NOSUMDB|INSECURE|FLAGS|TOOLCHAIN)|CGO_ENABLED|RUSTUP_AUTO_INSTALL/,
);

type Variables = Record<string, string | undefined>;

/** The hosts of the package registries that an environment names. */
export function registriesInVariables(env: Variables): string[] {
  return hostsIn(
    Object.entries(env).flatMap(([name, value = '']) => (REGISTRY_VARIABLE.test(name) ? value : [])),
  );
}

/** The variables that say where packages come from and how they are checked, with no login in them. */
export function shareableVariables(env: Variables): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env)
      .filter(([name]) => REGISTRY_VARIABLE.test(name) || HARMLESS_VARIABLE.test(name))
      .map(([name, value = '']) => [name, withoutLogins(value)]),
  );
}
