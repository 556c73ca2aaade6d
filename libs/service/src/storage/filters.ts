import type { Filter } from 'mongodb';

/**
 * Matches what meets every condition that is given. Spreading filters into one object would drop
 * a condition whenever two use the same field or operator.
 */
export function allOf<T>(...conditions: (Filter<NoInfer<T>> | false | undefined)[]): Filter<T> {
  const given = conditions.filter(Boolean);
  return (given.length > 0 ? { $and: given } : {}) as Filter<T>;
}
