import { pathOf } from '@steward/folder';
import type { Doubt } from '../report';
import type { Plugin } from './config/value';

export const computed = (setting: string): Doubt => ({
  code: 'computed-config',
  reason: `it depends on ${setting}, which cannot be read without running the site's configuration`,
});

export const madeBy = (maker: string): Doubt => ({ code: 'made-by-build', reason: `${maker} may make it` });

export const REDIRECTED: Doubt = { code: 'elsewhere', reason: 'a redirect may lead on from it' };
export const OFF_SITE: Doubt = {
  code: 'elsewhere',
  reason: 'it may lead out of this site, to another on its host',
};

/** A plugin may make any page, unless it is known to make none, or its own source shows that. */
export function pluginDoubt(plugins: Plugin[], harmless: RegExp, makesPages = /./): Doubt | undefined {
  const plugin = plugins.find(({ name, source }) =>
    source === undefined ? !harmless.test(name) : makesPages.test(source),
  );
  return plugin && madeBy(plugin.name ? `the plugin ${plugin.name}` : "a plugin of the site's own");
}

/** Whether an address may fit a pattern such as `/old/*`, `/old/:name` or `old/[name]`. Only its fixed start is compared. */
export function fits(pattern: string, address: string): boolean {
  const wildcard = pattern.search(/[*:([{]/);
  const plain = (path: string) => pathOf(path.replace(/(\/index)?\.html$|#.*/, '')).toLowerCase();
  if (wildcard < 0) return plain(pattern) === plain(address);
  return `/${plain(address)}/`.startsWith(
    `/${pattern.slice(0, wildcard).toLowerCase()}`.replace(/^\/+/, '/'),
  );
}

/** For routers that make pages from files such as `[name].tsx`. One such as `[name].png.ts` makes only its own kind. */
export function dynamicDoubt(routes: string[], address: string): Doubt | undefined {
  const route = routes.find(
    (it) => fits(it, address) && address.endsWith(/\](\.\w+)\.\w+$/.exec(it)?.[1] ?? ''),
  );
  return route === undefined ? undefined : madeBy(`the dynamic route ${route}`);
}
