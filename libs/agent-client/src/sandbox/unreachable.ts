import { describeRefusal, whyUnreachable } from '@steward/process';

/** Says why, if the runner can connect to none of a provider's hosts. */
export async function connectionProblem(api: string[]): Promise<string | undefined> {
  const reasons = await Promise.all(api.map(whyUnreachable));
  if (api.length === 0 || reasons.includes(undefined)) return undefined;
  const hosts = api.map((host, index) => `${host} (${reasons[index] ?? ''})`).join(', ');
  return `The sandbox allows ${hosts}, but the runner cannot connect there. Check that address, and the runner's network and HTTPS_PROXY.`;
}

/** The cause and the way out, for a sandboxed program that could not reach its model. */
export async function networkAdvice(api: string[], refused: string[]): Promise<string> {
  const causes = [await connectionProblem(api), refused.length > 0 && describeRefusal(refused)];
  const allowed = api.length > 0 ? `The sandbox allows ${api.join(', ')}. ` : '';
  return (
    causes.filter(Boolean).join(' ') ||
    `${allowed}If its model is elsewhere, allow that with: steward project set --allow-host <host:port>`
  );
}
