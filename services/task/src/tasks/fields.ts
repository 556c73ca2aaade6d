import { limits } from '@steward/api';
import { field } from '@steward/service';
import { z } from 'zod';

const distinct = (values: string[]) => [...new Set(values)];

export const taskFields = {
  title: field.requiredText(limits.title),
  description: field.text(limits.description),
  acceptance: field.text(limits.note),
  priority: field.integer(1, 5),
  tags: field.list(field.requiredText(limits.name), limits.tags).transform(distinct),
  files: field.paths,
  after: field.list(field.reference, limits.dependencies).transform(distinct),
};

/** The commit that a verdict is about. */
export const reviewedCommit = z
  .string()
  .regex(/^[0-9a-f]{7,64}$/, 'must be a commit id, or its first 7 or more digits')
  .optional();
