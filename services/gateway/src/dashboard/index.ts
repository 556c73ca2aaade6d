import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { InvalidInputError, PermissionDeniedError, StewardError, UnauthenticatedError } from '@steward/api';
import type { Runtime } from '@steward/service';
import type { GrpcProxy } from '../grpc-proxy';
import { hostChecker, isLoopback } from '../hosts';
import { sendText } from '@steward/proxy';
import { pageFiles } from './files';
import { bridge } from './grpc-web';
import { signIns } from './sign-in';

/** Apart from gRPC's own paths, which an ingress sends on as HTTP/2. */
const GRPC_WEB = '/web';

const safety = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cache-control': 'no-store',
};

const statuses = [
  [InvalidInputError, 400],
  [UnauthenticatedError, 401],
  [PermissionDeniedError, 403],
] as const;

/** Serves the page, its sign-in, and the public API as gRPC-Web. */
export function serveDashboard(runtime: Runtime, grpc: GrpcProxy): RequestListener {
  const checkHost = hostChecker(runtime.config);
  const publicUrl = URL.parse(runtime.config.get('STEWARD_PUBLIC_URL') ?? '');
  const [sendFile, signIn] = [pageFiles(), signIns(runtime)];

  function admit({ headers: { host = '', origin } }: IncomingMessage): void {
    checkHost(host);
    const name = URL.parse(`http://${host}`)?.hostname;
    if (publicUrl && name !== publicUrl.hostname && !isLoopback(name))
      throw new PermissionDeniedError(`the dashboard is served at ${publicUrl.origin}`);
    // The port counts too: on a laptop, agents' own servers listen on other ports of the same host.
    if (origin !== undefined && URL.parse(origin)?.host !== host && origin !== publicUrl?.origin)
      throw new PermissionDeniedError('web pages of other origins may not call this gateway');
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    admit(request);
    const path = request.url?.split('?')[0] ?? '';
    if (request.method === 'GET' || request.method === 'HEAD') return sendFile(path, request, response);
    if (request.method === 'POST' && path.startsWith(`${GRPC_WEB}/steward.`)) {
      bridge(grpc, signIn.credentialsOf, path.slice(GRPC_WEB.length), request, response);
      return;
    }
    const answer =
      request.method === 'POST' &&
      (path === '/sign-in' ? signIn.begin : path === '/sign-in/ticket' && signIn.ticket);
    if (!answer) {
      sendText(
        response,
        404,
        'This is a Steward gateway. It serves gRPC, the dashboard, /mcp, /git/ and /healthz.',
      );
      return;
    }
    const body = JSON.stringify(await answer(request));
    response.writeHead(200, { 'content-type': 'application/json' }).end(body);
  }

  return (request, response) => {
    for (const [name, value] of Object.entries(safety)) response.setHeader(name, value);
    serve(request, response).catch((err: unknown) => {
      if (!(err instanceof StewardError)) runtime.log.error({ err }, 'a request of the dashboard failed');
      const status = statuses.find(([type]) => err instanceof type)?.[1] ?? 503;
      if (response.headersSent) response.destroy();
      else
        sendText(
          response,
          status,
          err instanceof StewardError ? err.message : 'the gateway failed. See its log.',
        );
    });
  };
}
