import { useParams, useSearchParams } from 'react-router';

/** The name of the project in the address. */
export const useProject = (): string => useParams().project ?? '';

export const addressOf = (project: string, ...names: string[]): string =>
  `/projects/${[project, ...names].map(encodeURIComponent).join('/')}`;

/** Returns what makes an address within the present project. */
export function useAddress(): (...names: string[]) => string {
  const project = useProject();
  return (...names) => addressOf(project, ...names);
}

/** A choice that lives in the address. Changing any choice but the page goes back to the first page. */
export function useChoice(name: string, byDefault = ''): [string, (value: string) => void] {
  const [search, setSearch] = useSearchParams();
  const choose = (value: string) => {
    const next = new URLSearchParams(location.search);
    if (!name.endsWith('page'))
      for (const key of [...next.keys()]) if (key.endsWith('page')) next.delete(key);
    if (value === byDefault) next.delete(name);
    else next.set(name, value);
    setSearch(next, { replace: name === 'q' });
  };
  return [search.get(name) ?? byDefault, choose];
}
