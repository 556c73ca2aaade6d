/** The items that pass a test, which tries many at once and fails if any of them does. */
export async function passing<T>(items: T[], test: (some: T[]) => Promise<boolean>): Promise<T[]> {
  if (items.length === 0 || (await test(items))) return items;
  if (items.length === 1) return [];
  const half = items.length >> 1;
  return [...(await passing(items.slice(0, half), test)), ...(await passing(items.slice(half), test))];
}
