import type { Context } from '../context';
import { isIgnored, type Link } from '../pages/page';
import type { Found } from '../report';
import { anchorFinder } from './anchors';
import { repairer } from './repair';
import { resolve, splitLink, type Resolution } from './resolve';
import { escaped, respell } from './respell';

export function linkFinding(
  kind: Found['kind'],
  file: string,
  link: Link,
  message: string,
  fix?: string,
): Found {
  const { line, column, target } = link;
  return {
    kind,
    file,
    line,
    target,
    message,
    ...(fix !== undefined && { fix, edit: { line, column, remove: target, insert: fix } }),
  };
}

/** Checks the links that stay in the repository. */
export async function checkLinks(context: Context): Promise<Found[]> {
  const { pages, scanned, ignores } = context;
  const anchorsAt = anchorFinder(context);
  let repair: ReturnType<typeof repairer> | undefined;
  const found: Found[] = [];

  for (const file of scanned) {
    const page = pages.outline(file);
    if (!page) continue;
    const resolutions = new Map<string, Resolution>();
    for (const link of page.links) {
      const { target, line } = link;
      const route = splitLink(context, file, link);
      if (!route) continue;
      const { path, fragment } = route;
      const key = link.html || link.embed ? `${link.html ? 'h' : ''}${link.embed ? 'e' : ''}\0${path}` : path;
      const resolution = resolutions.get(key) ?? resolve(context, file, route);
      resolutions.set(key, resolution);
      const anchors =
        resolution.outcome === 'found' && fragment ? anchorsAt(file, resolution.path) : undefined;
      const isSound =
        resolution.outcome === 'unknown' ||
        (resolution.outcome === 'found' && anchors?.has(fragment) !== false);
      if (isSound || isIgnored(page, line) || ignores.target(target)) continue;
      if (page.onlyAscii && /[^ -~]/.test(target)) {
        context.unchecked.push({
          code: 'unreadable',
          file,
          line,
          target,
          reason: 'the page is not UTF-8, so this link cannot be read',
        });
        continue;
      }
      repair ??= repairer(context);
      const escape = (text: string) => escaped(text, target, page.onlyAscii === true);

      if (anchors) {
        const meant = await repair.anchor(anchors, fragment);
        const message = `${anchors.file} has no anchor #${fragment}${meant ? `: it ${meant.why}` : ''}.`;
        const fix =
          meant && target.replace(/(\?id=|#(?!\/))[^#]*$/, (_, mark: string) => mark + escape(meant.to));
        found.push(linkFinding('broken-anchor', file, link, message, fix === target ? undefined : fix));
      } else if (resolution.outcome !== 'found') {
        const meant = await repair.file(file, route, resolution.candidates);
        const spelled = meant && respell(context, file, route, meant.to);
        const fault = {
          missing: 'does not exist',
          outside: `is outside the ${context.folder.isRepository ? 'repository' : 'scanned folder'}`,
          unpublished: 'is no page of this site',
        }[resolution.outcome];
        const fix =
          spelled &&
          target.replace(/^(\/?#(?=\/))?[^?#]*/, (_, mark?: string) => (mark ?? '') + escape(spelled));
        found.push(
          linkFinding('broken-link', file, link, `${path} ${fault}${meant ? `: it ${meant.why}` : ''}.`, fix),
        );
      }
    }
  }
  repair?.save();
  return found;
}
