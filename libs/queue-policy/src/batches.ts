import type { Batch } from './memory';

export const MOST_COMPANY = 20;

export interface Step {
  /** The changes that landed. */
  ids: ReadonlySet<string>;
  /** The queue's order before they did. */
  order: readonly string[];
  /** The target's trees before and after. */
  from: string | undefined;
  to: string;
}

/** Whether its changes, built on the tree `target`, give the tree that was gated. */
export function isOn(batch: Batch, target: string | undefined): boolean {
  return batch.base === target && !batch.mixed;
}

/** What a batch says once these changes are on the target. */
export function afterLanding(batch: Batch, { ids: landed, order, from, to }: Step): Batch {
  if (landed.size === 0) return batch;
  const held = new Set(batch.ids);
  const shared = batch.ids.filter((id) => landed.has(id));
  const missed = order.findIndex((id) => landed.has(id) && !held.has(id));
  const isPartial = missed >= 0 && order.slice(missed).some((id) => held.has(id));
  const holdsAll = isOn(batch, from) && shared.length === landed.size;
  return {
    ...batch,
    ids: batch.ids.filter((id) => !landed.has(id)),
    ...(isPartial && { partial: true }),
    landed: [...batch.landed, ...shared].slice(-MOST_COMPANY),
    ...(holdsAll ? { base: to } : shared.length > 0 && { mixed: true }),
  };
}
