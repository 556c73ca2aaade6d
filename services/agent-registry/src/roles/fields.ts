import { limits } from '@steward/api';
import { field } from '@steward/service';
import { z } from 'zod';

const name = field.reference
  .refine((text) => !/\p{Cc}/u.test(text), 'must be one line, without control characters')
  .transform((text) => text.trim());
const systemPrompt = field.text(limits.description);
const tags = field.list(field.requiredText(limits.name), limits.tags).transform((all) => [...new Set(all)]);
const behavior = field.text(limits.note).optional();
const behaviors = z
  .object({ onStartup: behavior, onTaskAssigned: behavior, onStuck: behavior, onError: behavior })
  .default({});

export const roleFields = { name, systemPrompt, tags, behaviors };
