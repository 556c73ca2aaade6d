import type { Context } from '../context';
import { withDeadline } from '../deadline';
import { pathMatcher, patternsIn } from '../folder/ignores';
import { isIgnored, type Fence } from '../pages/page';
import type { Found } from '../report';
import { faultIn } from './blocks';
import { configFinder } from './config';
import { lintPage } from './lint';

export function checkFormat(context: Context): Found[] {
  const { scanned, pages, tree, sites, ignores, unchecked } = context;
  const configOf = configFinder(context);
  const isExempt = pathMatcher(patternsIn(tree.read('.markdownlintignore')));

  return scanned.flatMap((file) => {
    const config = configOf(file);
    const page =
      isExempt(file) || (config && pathMatcher(config.ignores, config.folder)(file))
        ? undefined
        : pages.full(file);
    if (!page) return [];
    // Its fixes assume plain Markdown, and would change what a site's own syntax, or code, means.
    const isPlain = sites.of(file) === sites.github;
    const safely = ({ fix, edit, ...finding }: Found): Found => {
      const isInCode = page.fences.some(
        ({ line, code }) => edit && edit.line > line && edit.line < line + code.split('\n').length,
      );
      const isSafe = isPlain || ['no-missing-space-atx', 'single-trailing-newline'].includes(finding.target);
      return edit && isSafe && !isInCode ? { ...finding, fix, edit } : finding;
    };
    const checks = [
      () => withDeadline(() => page.fences.flatMap((fence) => checkFence(file, fence))),
      // markdownlint takes MDX's imports, tags and indents for prose, HTML and code.
      () =>
        /\.mdx$/i.test(file) ? [] : lintPage(file, pages.text(file).text, page, config?.rules).map(safely),
    ];
    return checks
      .flatMap((check) => {
        try {
          return check();
        } catch (error) {
          unchecked.push({
            code: 'format',
            file,
            reason: `its format was not checked: ${(error as Error).message}`,
          });
          return [];
        }
      })
      .filter(({ line, target }) => !isIgnored(page, line) && !ignores.target(target));
  });
}

function checkFence(file: string, fence: Fence): Found[] {
  const { line, language, code, isClosed } = fence;
  if (!isClosed)
    return [
      { kind: 'format', file, line, target: 'unclosed-fence', message: 'This code block is never closed.' },
    ];
  const fault = faultIn(fence);
  if (!fault) return [];
  const at = line + code.slice(0, Math.min(fault.offset, code.trimEnd().length)).split('\n').length;
  const message = `This ${language} block does not parse at line ${at}: ${fault.message.replace(/\.$/, '')}.`;
  return [{ kind: 'format', file, line, target: 'code-block-syntax', message }];
}
