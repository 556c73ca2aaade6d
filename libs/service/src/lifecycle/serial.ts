/** Returns what runs work one at a time for each key, in order. Transactions that would conflict wait here instead. */
export function serialByKey() {
  const lasts = new Map<string, Promise<unknown>>();
  return <T>(key: string, work: () => Promise<T>): Promise<T> => {
    const result = (lasts.get(key) ?? Promise.resolve()).then(work);
    const forget = () => lasts.get(key) === last && lasts.delete(key);
    const last: Promise<unknown> = result.then(forget, forget);
    lasts.set(key, last);
    return result;
  };
}
