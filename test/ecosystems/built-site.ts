import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DomUtils, parseDocument } from 'htmlparser2';
import type { Sample } from './generators';

/** Adds each link to each page, on a line of its own, with a text by which it is found in the output. */
export function withLinks({ files, from, links }: Sample) {
  const all = { ...files };
  const placed = from.flatMap((file, page) =>
    links.split(/\n\s*/).map((link, index) => {
      const [text, rest] = [`link${page}x${index}`, link.slice(1)];
      const line = all[file].split('\n').length;
      all[file] +=
        `${{ '!': `![${text}](${rest})`, '<': `<a href="${rest}">${text}</a>` }[link[0]] ?? `[${text}](${link})`}\n\n`;
      return { file, line, link, text };
    }),
  );
  return { files: all, placed };
}

/** Returns whether the link with a text works in a browser, on a static host that serves `a.html` as `a` too. */
export function linkTester(output: string, base = '/'): (text: string) => boolean {
  const elementsOf = (file: string) =>
    DomUtils.findAll(() => true, parseDocument(readFileSync(file, 'utf8')).children);
  const urls = new Map<string, URL>();
  for (const page of readdirSync(output, { recursive: true, encoding: 'utf8' }).filter((it) =>
    /(?<!print)\.html$/.test(it),
  )) {
    for (const element of elementsOf(join(output, page))) {
      const { href, src = href, alt = DomUtils.textContent(element).trim() } = element.attribs;
      if (src !== undefined) urls.set(alt, new URL(src, `https://example.com${base}${page}`));
    }
  }

  return (text) => {
    const url = urls.get(text);
    if (url?.protocol === 'data:') return true;
    if (!url?.pathname.startsWith(base)) return false;
    const path = join(output, decodeURIComponent(url.pathname.slice(base.length)));
    const file = [path, `${path}.html`, join(path, 'index.html')].find((it) => {
      try {
        return statSync(it).isFile();
      } catch {
        return false;
      }
    });
    const id = decodeURIComponent(url.hash.slice(1));
    return file !== undefined && (id === '' || elementsOf(file).some(({ attribs }) => attribs.id === id));
  };
}
