import { useMutation, useQuery } from '@tanstack/react-query';
import { createContext, use, type ReactNode } from 'react';
import { forgetDrafts } from '../api/drafts';
import { LIVE_MS, queries, VISITOR } from '../api/queries';
import { isUnreachable, isSignedOut, post, storedPass, storePass } from '../api/transport';
import { Logo } from './icons';

interface Visitor {
  name: string;
  role: string;
  cluster: string;
}

const VisitorContext = createContext<Visitor>({ name: '', role: 'reader', cluster: '' });
export const useVisitor = (): Visitor => use(VisitorContext);

const roles = ['agent', 'operator', 'admin'] as const;
export type Role = (typeof roles)[number];

/** Only for what to show. The services decide what a token may do. */
export const useMayAct = (needs: Role = 'operator'): boolean =>
  roles.indexOf(useVisitor().role as Role) >= roles.indexOf(needs);

async function signIn(secret: string): Promise<Visitor> {
  const { pass, ...visitor } = JSON.parse(
    new TextDecoder().decode(await post('/sign-in', secret)),
  ) as Visitor & { pass: string };
  storePass(pass);
  return visitor;
}

/** With the ticket that `steward open` put in the address, or else with the pass of an earlier visit. */
async function resume(): Promise<Visitor | null> {
  const ticket = new URLSearchParams(location.hash.slice(1)).get('ticket');
  if (ticket) history.replaceState(history.state, '', location.pathname + location.search);
  const pass = storedPass();
  if (!ticket) return pass ? signIn(pass) : null;
  return signIn(ticket).catch((error: unknown) => (pass ? signIn(pass) : Promise.reject(error as Error)));
}

export function signOut(): void {
  forgetDrafts();
  storePass(undefined);
  location.assign('/');
}

// An open tab is not loaded again for an address that differs only in its ticket.
addEventListener('hashchange', () => location.hash.startsWith('#ticket=') && location.reload());

export function SignedIn({ children }: { children: ReactNode }) {
  const { data, error, isPending } = useQuery({
    queryKey: VISITOR,
    queryFn: resume,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state }) => isUnreachable(state.error) && LIVE_MS,
  });
  const attempt = useMutation({
    mutationFn: signIn,
    onSuccess: (visitor) => queries.setQueryData(VISITOR, visitor),
  });
  if (data && !isSignedOut(error)) return <VisitorContext value={data}>{children}</VisitorContext>;
  if (isPending) return null;

  const problem = attempt.error ?? error;
  return (
    <main className="gate">
      <title>Sign in · Steward</title>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate((new FormData(event.currentTarget).get('token') as string).trim());
        }}
      >
        <h1 className="brand">
          <Logo /> Steward
        </h1>
        <p>
          Run <code>steward open</code> to sign in, or paste a token from <code>steward token create</code>.
        </p>
        <label>
          Token
          <input name="token" type="password" required pattern="\s*[!-~]+\s*" autoComplete="off" />
        </label>
        {problem && (
          <p role="alert" className="problem">
            {problem.message}
          </p>
        )}
        <button className="primary">Sign in</button>
      </form>
    </main>
  );
}
