import type { Link } from '../pages/page';
import type { Found } from '../report';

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
