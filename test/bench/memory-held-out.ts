import { labelled } from './memory-queries';

/**
 * Paraphrases for the memories that have no query in the set used for tuning, by their titles. They are
 * model-labelled, and were written by a model that did no tuning. Tune on them, and they must be replaced.
 */
// prettier-ignore
const paraphrases: Record<string, string> = {
  'Refresh tokens are single use': 'why was everyone on a device signed out after a renewal credential was sent twice',
  'Session cookies are SameSite=Lax': 'shoppers are logged out when they come back from checkout on another site',
  'The OAuth callback must check state': 'preventing forged requests when signing in with Google',
  'Password reset links last an hour': 'how long does the forgot-my-login email stay valid',
  'Refunds go back to the original card': 'where does the money end up when a customer returns a purchase',
  'Send an idempotency key with each charge': 'avoid billing someone twice when a payment request is repeated',
  'The yen has no minor unit': 'Japanese prices are shown a hundred times too small',
  'Coupons apply before tax': 'can a buyer combine two discount codes',
  'Lock rows in id order': 'concurrent transactions end up waiting on each other forever',
  'Backups are restored every Sunday as a drill': 'how do we know that disaster recovery really works',
  'Use UUIDv7 for new primary keys': 'which kind of identifier should a new table have',
  'Backfill in batches of a thousand': 'safe way to fill a new column for millions of records',
  'Errors are problem+json': 'what format should a failure response have',
  'Validate bodies with zod at the edge': 'where do we check that an incoming payload is correct',
  'CORS origins come from configuration': 'the browser blocks calls to our API from another domain',
  'The gateway times out after 30 seconds': 'a long-running request gets cut off by the proxy',
  'Safari ignores 100vh under its toolbar': 'the bottom of the page is hidden on an iPhone',
  'Debounce the search box': 'every keystroke fires a call to the server',
  'Modals must trap focus': 'keyboard users can tab out of a popup dialog',
  'List keys must be stable ids': 'removing a basket line makes another line show the wrong amount',
  'Build test data with factories': 'specs pass alone but fail when run in a different sequence',
  'Each test worker has its own schema': 'how are concurrent specs kept from sharing a database',
  'Select elements by role in Playwright': 'browser automation fails whenever class names change',
  'Review snapshot changes line by line': 'is it fine to just regenerate the golden files',
  'Pin base images by digest': 'the container build got a different system library without any commit',
  'Copy the lockfile before the source': 'container builds reinstall every package each time',
  'New features ship behind a flag': 'how do we roll out unfinished work so it can be switched off',
  'Readiness must not check the database': 'a short Postgres outage made all instances unhealthy',
  'Enqueue after the transaction commits': 'a background task cannot find the record that was just created',
  'Job payloads hold ids only': 'what should be passed as arguments to a queued task',
  'Email layouts use tables': "the newsletter looks broken in Microsoft's mail client",
  'Marketing mail needs an unsubscribe header': 'letting recipients opt out of promotional messages',
  'Staging sends all mail to Mailpit': 'where can I read the emails that the pre-production environment produces',
  'Reservations lapse after 20 minutes': 'how long are items held for someone who never checks out',
  'SKUs are case sensitive': 'is it safe to convert article numbers to capitals',
  'Cache keys include the tenant': 'a store is showing content that belongs to a different store',
  'Never run KEYS on Redis': 'listing all entries froze the in-memory store',
  'Refill a hot key under a lock': 'thundering herd when a popular cached value runs out',
  'Pass the trace id to every job': 'correlating background activity with the call that triggered it',
  'Metric labels must have few values': 'high cardinality is bringing down monitoring',
  'Compare email addresses in lower case': 'duplicate sign-ups that differ only by capital letters',
};

/** Their literal query is the title. */
export const heldOut = labelled.map(({ memory }) => {
  const paraphrased = paraphrases[memory.title];
  return { memory, paraphrased, literal: paraphrased && memory.title };
});
