import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import {
  InvalidInputError,
  NotFoundError,
  PermissionDeniedError,
  RefusedError,
  UnauthenticatedError,
  UnavailableError,
} from '@steward/api';
import { hasRole, listenOn, type Caller } from '@steward/service';
import { takeWebhook } from '../forge/webhook';
import type { Context } from '../projects/repositories';
import { serveFetch } from './fetch';
import { LFS_TYPE, serveLfs } from './lfs';
import { advertisePush, servePush, type CheckClaim, type PushRules } from './push';

const route =
  /^(GET|POST) \/git\/([\w-]+)\/([\w.-]+)\.git\/(info\/refs\?service=)?(git-upload-pack|git-receive-pack)$/;
const lfsRoute = /^\w+ \/git\/([\w-]+)\/([\w.-]+)\.git\/info\/lfs\/objects\/(\w+)(\?|$)/;
const webhookRoute = /^POST \/forge\/([\w-]+)\/([\w.-]+)$/;
const statuses = [
  [InvalidInputError, 400],
  [UnauthenticatedError, 401],
  [PermissionDeniedError, 403],
  [NotFoundError, 404],
  [UnavailableError, 503],
] as const;

/** Serves the mirrors by git's smart HTTP protocol and Git LFS's, and takes the forges' webhooks. Returns the address that was bound. */
export function serveGit(context: Context, address: string): Promise<string> {
  const { runtime } = context;
  // A large push may take longer than Node's default limit for a request.
  const server = createServer({ requestTimeout: 0, noDelay: true }, (request, response) => {
    handle(context, request, response).catch((error: unknown) => {
      const status = statuses.find(([type]) => error instanceof type)?.[1];
      if (!status && !request.errored) runtime.log.error({ err: error }, 'a git request failed');
      if (response.headersSent) response.destroy();
      else
        fail(
          response,
          status ?? 500,
          status ? (error as Error).message : "the git service's log has the cause",
        );
    });
  });
  runtime.onStop(() => server.close().closeAllConnections());
  return listenOn(server, address);
}

async function handle(context: Context, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const line = `${request.method ?? ''} ${request.url ?? ''}`;
  const [, hookCluster, hookProject] = webhookRoute.exec(line) ?? [];
  if (hookCluster && hookProject) {
    await takeWebhook(context, hookCluster, hookProject, request);
    response.writeHead(204).end();
    return;
  }
  const [, lfsCluster, lfsProject, name] = lfsRoute.exec(line) ?? [];
  if (lfsProject && name) {
    const { caller, project, origin } = await admit(context, request, lfsCluster, lfsProject);
    const scope = { origin, target: project.settings.target, ...pushRules(context, caller, project._id) };
    return serveLfs(scope, name, request, response);
  }
  const [, method, cluster, reference, query, service] = route.exec(line) ?? [];
  const advertise = query !== undefined;
  if (!reference || !service || advertise !== (method === 'GET')) {
    throw new NotFoundError(
      'git clients are served at /git/<cluster>/<project id>.git, and webhooks at /forge/<cluster>/<project>',
    );
  }
  const { caller, project, origin } = await admit(context, request, cluster, reference);

  response.setHeader('content-type', `application/x-${service}-${advertise ? 'advertisement' : 'result'}`);
  response.setHeader('cache-control', 'no-cache');
  const exchange = { body: bodyOf(request), response };
  const { target } = project.settings;
  if (service === 'git-upload-pack') {
    // Runners ask for commits by id, and need no branch names.
    if (advertise && !hasRole(caller, 'runner')) await origin.show(target);
    await serveFetch(
      origin.mirror,
      { advertise, protocol: String(request.headers['git-protocol']) },
      exchange,
    );
  } else if (advertise) await advertisePush(origin, target, exchange);
  else await servePush(origin.mirror, pushRules(context, caller, project._id), exchange);
}

async function admit(
  context: Context,
  request: IncomingMessage,
  cluster: string | undefined,
  reference: string,
) {
  const caller = await context.runtime.authenticate(tokenOf(request), cluster);
  const project = await context.store.find(caller.cluster, reference);
  return { caller, project, origin: await context.repositories.open(project) };
}

function pushRules(context: Context, caller: Caller, projectId: string): PushRules {
  // A runner's snapshot is never refused, since the work would be lost.
  const mostMb = hasRole(caller, 'runner') ? 0 : context.runtime.config.get('STEWARD_MAX_PUSH_MB');
  return { checkClaim: claimCheck(context, caller, projectId), mostBytes: mostMb * 2 ** 20 };
}

function claimCheck({ runtime }: Context, caller: Caller, projectId: string): CheckClaim {
  return async (taskId, fence) => {
    if (hasRole(caller, 'runner')) return undefined;
    if (!hasRole(caller, 'agent'))
      return `pushing needs the agent role, and this token has the ${caller.role} role`;
    const { tokenId, sessionId } = caller;
    try {
      await runtime.peers(caller.cluster).work.checkClaim({ projectId, taskId, fence, tokenId, sessionId });
      return undefined;
    } catch (error) {
      if ([RefusedError, NotFoundError, InvalidInputError].some((type) => error instanceof type))
        return (error as Error).message;
      throw error;
    }
  };
}

function tokenOf({ headers }: IncomingMessage): string | undefined {
  const [, scheme = '', value] = /^(Bearer|Basic) (.+)$/i.exec(headers.authorization ?? '') ?? [];
  if (!value || scheme.toLowerCase() === 'bearer') return value;
  const login = Buffer.from(value, 'base64').toString();
  return login.slice(login.indexOf(':') + 1);
}

function bodyOf(request: IncomingMessage): AsyncIterable<Buffer> {
  if (!/gzip$/.test(request.headers['content-encoding'] ?? '')) return request;
  // A failure reaches whoever reads the result.
  return pipeline(request, createGunzip(), () => undefined);
}

/** Git shows a plain-text body to its user, and git-lfs the message of a JSON one. */
function fail(response: ServerResponse, status: number, message: string): void {
  if (status === 401) response.setHeader('www-authenticate', 'Basic realm="Steward"');
  if (response.req.url?.includes('.git/info/lfs/'))
    response.writeHead(status, { 'content-type': LFS_TYPE }).end(JSON.stringify({ message }));
  else response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${message}\n`);
}
