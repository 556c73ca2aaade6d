import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { ensureServers } from '@steward/local-stack';
import { freePort } from '@steward/process';
import { parseAllDocuments } from 'yaml';
import { repository, root, until } from '../harness';
import { selfSigned } from '../harness/certificates';
import { containerHost, expectLogins, forwardTo, type Container } from '../harness/containers';
import { startGithub } from '../harness/forges/github';
import { startKubernetes } from '../harness/kubernetes';
import { bareOrigin, jsonCli, landATask } from '../harness/main-job';
import { succeed } from '../harness/programs';
import { sandpit, type Sandpit } from '../harness/sandpit';
import { startServers } from '../harness/servers';
import { condaBin } from '../harness/tools';

const chart = join(root, 'helm');
let kubernetes: Awaited<ReturnType<typeof startKubernetes>>;
let grpcurl: string;
let pit: Sandpit;
const endings: (() => unknown)[] = [];
beforeAll(async () => {
  grpcurl = join(await condaBin('grpcurl'), 'grpcurl');
  kubernetes = await startKubernetes();
}, 900_000);
beforeEach(async () => void (pit = await sandpit()));
afterEach(async () => {
  await pit.endPrograms();
  for (const end of endings.splice(0)) await end();
  await pit.clear();
});
afterAll(() => kubernetes.stop());

async function namespace(name: string, level = 'restricted') {
  const { api } = kubernetes;
  await api('/api/v1/namespaces', {
    metadata: { name, labels: { 'pod-security.kubernetes.io/enforce': level } },
  });
  const at = (kind: string, group = '/api/v1') => `${group}/namespaces/${name}/${kind}`;
  const list = async (kind: string, group?: string) => (await api(at(kind, group))).items;
  const secret = async (secretName: string): Promise<Record<string, string>> =>
    Object.fromEntries(
      Object.entries((await api(at(`secrets/${secretName}`))).data).map(([key, value]) => [
        key,
        atob(String(value)),
      ]),
    );

  /** Does what a kubelet would for a workload's pod, once the namespace has admitted that pod. */
  async function containersOf({ metadata, spec: { template } }): Promise<Container[]> {
    await api(`${at('pods')}?dryRun=All`, {
      metadata: { name: 'trial' },
      spec: {
        ...template.spec,
        volumes: [
          ...template.spec.volumes.filter((it) => it.name !== 'data'),
          { name: 'data', emptyDir: {} },
        ],
      },
    });
    const hosts = (await list('services'))
      .filter(({ spec }) =>
        Object.entries(spec.selector).every(([key, value]) => template.metadata.labels[key] === value),
      )
      .map((service) => service.metadata.name);
    const containers: Container[] = [];
    for (const { name: own, image, args, env: variables, volumeMounts = [] } of template.spec.containers) {
      const [env, mounts] = [{}, {}];
      for (const { name: key, value, valueFrom } of variables)
        env[key] =
          value?.replace(/\$\((\w+)\)/g, (_, other) => env[other]) ??
          (await secret(valueFrom.secretKeyRef.name))[valueFrom.secretKeyRef.key];
      for (const { name: volume, mountPath } of volumeMounts) {
        const source = template.spec.volumes.find((it) => it.name === volume);
        if (source?.configMap)
          mounts[mountPath] = (await api(at(`configmaps/${source.configMap.name}`))).data;
        else mounts[mountPath] = source?.secret ? await secret(source.secret.secretName) : {};
      }
      containers.push({ name: containers.length ? own : metadata.name, hosts, image, args, env, mounts });
    }
    // The pod's address goes to its last container, which is the one that listens on it.
    return containers;
  }

  const deployments = () => list('deployments', '/apis/apps/v1');
  return {
    name,
    at,
    list,
    secret,
    containersOf,
    deployments,
    addSecret: (secretName: string, stringData: object) =>
      api(at('secrets'), { metadata: { name: secretName }, stringData }),
    containers: async () =>
      (
        await Promise.all(
          [...(await deployments()), ...(await list('statefulsets', '/apis/apps/v1'))].map(containersOf),
        )
      ).flat(),
    async helm(verb: string, values: object, ...flags: string[]) {
      const args = [verb, 'steward', chart, '--namespace', name, '--values', '-', ...flags];
      const result = await kubernetes.helm(args, JSON.stringify(values));
      expect(result).toMatchObject({ status: 0, stderr: '' });
      return result.stdout;
    },
  };
}

const withLogs = async (cause: unknown) => Promise.reject(new Error(await pit.logs(), { cause }));

test('with servers of its own, the chart installs and its pods land a task', async () => {
  const cluster = await namespace('trial');
  const notes = await cluster.helm('install', { evaluation: { enabled: true } });
  expect(notes).toMatch(/runner\.allowSandbox=true.*--no-sandbox/s);
  expect(notes).toMatch(/7420 &\n {2}kubectl .* \| steward login 127.0.0.1:7420\n/);
  const host = containerHost(pit);
  await host.run(await cluster.containers());

  const steward = jsonCli(pit.dir, {
    STEWARD_ADDRESS: `${host.addressOf('steward-gateway')}:7420`,
    STEWARD_TOKEN: (await cluster.secret('steward-keys'))['admin-token']!,
  });
  expect(await landATask(steward, await bareOrigin(pit.dir)).catch(withLogs)).toEqual(['Start', 'Greet']);
  await expectLogins(
    host.addressOf('steward-nats'),
    host.addressOf('steward-temporal'),
    (await cluster.secret('steward-keys'))['admin-token']!,
  );

  for (const { metadata, spec } of await cluster.deployments()) {
    const [{ startupProbe, livenessProbe, readinessProbe }] = spec.template.spec.containers;
    const address = host.addressOf(metadata.name);
    for (const { grpc } of [startupProbe, livenessProbe, readinessProbe]) {
      const proto = [
        '-import-path',
        join(root, 'node_modules/grpc-health-check/proto'),
        '-proto',
        'health/v1/health.proto',
      ];
      const call = [
        '-d',
        JSON.stringify({ service: grpc.service }),
        `${address}:${grpc.port}`,
        'grpc.health.v1.Health/Check',
      ];
      await until(`${metadata.name} passes its probe`, async () =>
        (await succeed(grpcurl, ['-plaintext', ...proto, ...call])).includes('"SERVING"'),
      );
    }
    const metrics = await fetch(
      `http://${address}:${spec.template.metadata.annotations['prometheus.io/port']}/metrics`,
    );
    expect(await metrics.text()).toContain('target_info');
  }
}, 300_000);

test('with existing servers, logins and TLS, its pods land a task, and an upgrade migrates first and keeps the keys', async () => {
  const cluster = await namespace('production');
  const host = containerHost(pit);
  const { cert, key, certFile, keyFile } = await selfSigned(join(pit.dir, 'tls'), [
    '127.0.0.1',
    ...host.addresses,
  ]);
  const [servers, github] = [await startServers(join(pit.dir, 'servers')), await startGithub()];
  const natsPort = await freePort();
  pit.start('nats', (await ensureServers()).nats, [
    ...[
      '--addr',
      '127.0.0.1',
      '--port',
      String(natsPort),
      '--jetstream',
      '--store_dir',
      'nats',
      '--user',
      'steward',
      '--pass',
      'p@ss',
    ],
    ...['--tlsverify', '--tlscert', certFile, '--tlskey', keyFile, '--tlscacert', certFile],
  ]);
  // Temporal's development server speaks no TLS, so this asks for the client's certificate in its place.
  const temporal = createServer(
    { cert, key, ca: cert, requestCert: true, ALPNProtocols: ['h2'] },
    forwardTo(Number(servers.env.STEWARD_TEMPORAL_ADDRESS.split(':')[1])),
  );
  await once(temporal.listen(0, '127.0.0.1'), 'listening');
  endings.push(
    servers.stop,
    () => github.stop(),
    () => temporal.close(),
  );

  const token = github.tokens.writer;
  await cluster.addSecret('tls', { 'ca.crt': cert, 'tls.crt': cert, 'tls.key': key });
  await cluster.addSecret('logins', {
    mongodb: servers.env.STEWARD_MONGODB_URL,
    nats: `tls://steward:p%40ss@127.0.0.1:${natsPort}`,
    token,
  });
  const tls = { secret: 'tls', clientCertificate: true };
  const values = {
    mongodb: { urlSecret: { name: 'logins', key: 'mongodb' } },
    nats: { urlSecret: { name: 'logins', key: 'nats' }, tls },
    temporal: { address: `127.0.0.1:${temporal.address().port}`, tls },
    origin: { url: `${github.url}/acme`, tokenSecret: { name: 'logins' } },
    gateway: { tls: { secret: 'tls' } },
    ingress: { enabled: true, host: 'steward.example.com' },
    networkPolicy: { runnerEgress: [{ ports: [{ port: 53, protocol: 'UDP' }] }] },
    telemetry: { grafanaDashboard: true },
  };
  await cluster.helm('install', values);
  const containers = await cluster.containers();
  await host.run(containers);

  const keys = await cluster.secret('steward-keys');
  const steward = jsonCli(pit.dir, {
    STEWARD_ADDRESS: `https://${host.addressOf('steward-gateway-tls')}:7443`,
    STEWARD_TOKEN: keys['admin-token']!,
    NODE_EXTRA_CA_CERTS: certFile,
  });
  const { remote } = await github.repository({});
  const origin = await bareOrigin(pit.dir, repository(remote.dir), remote.push);
  expect(await landATask(steward, origin, remote.url, '--land', 'pull-request').catch(withLogs)).toEqual([
    'Start',
    'Greet',
  ]);
  expect(await steward('secret', 'list')).toEqual([]);
  const runner = JSON.stringify(containers.find(({ name }) => name === 'steward-runner'));
  for (const secret of [keys['admin-token'], keys['service-token'], keys['secret-key'], token, 'mongodb://'])
    expect(runner).not.toContain(secret);

  const replicas = async () => (await cluster.deployments()).map(({ spec }) => spec.replicas);
  await cluster.helm('upgrade', { ...values, maintenance: true });
  expect(await replicas()).toEqual([0, 0, 1, 0, 0, 0, 0]);

  const upgraded = cluster.helm('upgrade', { ...values, lock: { replicas: 3 } });
  const path = cluster.at('jobs/steward-migrate', '/apis/batch/v1');
  const [migration] = await host.run(
    await cluster.containersOf(await until('the hook is there', () => kubernetes.api(path))),
  );
  expect(await once(migration!, 'exit')).toEqual([0, null]);
  expect(await replicas()).toEqual([0, 0, 1, 0, 0, 0, 0]);
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  await kubernetes.api(
    `${path}/status`,
    { status: { startTime: now, completionTime: now, succeeded: 1, conditions } },
    'PATCH',
  );
  await upgraded;

  // An autoscaler leaves a Deployment alone that has no replica, so the runners must come back with one.
  expect(await replicas()).toEqual([2, 2, 1, 3, 2, 1, 2]);
  expect(await cluster.list('horizontalpodautoscalers', '/apis/autoscaling/v2')).toHaveLength(1);
  expect(await cluster.secret('steward-keys')).toEqual(keys);
  await kubernetes.helm(['uninstall', 'steward', '--namespace', 'production']);
  expect(
    (await cluster.list('persistentvolumeclaims')).map(({ metadata }) => metadata.deletionTimestamp),
  ).toEqual([undefined]);
  expect(await cluster.secret('steward-keys')).toEqual(keys);
}, 300_000);

const ownServers = {
  mongodb: { url: 'mongodb://m' },
  nats: { url: 'n:4222' },
  temporal: { address: 't:7233' },
};

test("an existing Secret with no runner's token gets one beside it, until it has its own", async () => {
  const cluster = await namespace('released');
  const keys = Object.fromEntries(
    ['admin-token', 'service-token', 'secret-key'].map((it) => [it, it.repeat(4)]),
  );
  await cluster.addSecret('three', keys);
  await cluster.addSecret('four', { ...keys, 'runner-token': 'its own' });
  async function runnerTokens(verb: string, existingSecret: string) {
    await cluster.helm(verb, { ...ownServers, existingSecret }, '--no-hooks');
    return [...new Set((await cluster.containers()).map(({ env }) => env.STEWARD_RUNNER_TOKEN))];
  }

  const made = await runnerTokens('install', 'three');

  expect(made).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);
  expect(await runnerTokens('upgrade', 'three')).toEqual(made);
  expect(await runnerTokens('upgrade', 'four')).toEqual(['its own']);
});

const ownProfiles = {
  seccompProfile: { type: 'Localhost', localhostProfile: 'bwrap.json' },
  appArmorProfile: { type: 'Localhost', localhostProfile: 'bwrap' },
};

test.each([
  ['privileged', {}, undefined],
  ['baseline', {}, /AppArmor.*seccomp/],
  ['restricted', ownProfiles, /procMount/],
])(
  'runners that may make sandboxes, at the level %s with the profiles %j',
  async (level, securityContext, refusal) => {
    const cluster = await namespace(`${level}-${Object.keys(securityContext).length}`, level);
    const values = { ...ownServers, runner: { allowSandbox: true, securityContext } };
    const install = ['install', 'steward', chart, '--namespace', cluster.name, '--values', '-'];
    expect(await kubernetes.helm(install, JSON.stringify(values))).toMatchObject({ status: 0 });
    const lifted = (await cluster.deployments()).filter(({ spec }) =>
      /Unconfined|Unmasked/.test(JSON.stringify(spec)),
    );

    expect(lifted.map(({ metadata }) => metadata.name)).toEqual(['steward-runner']);
    const unconfined = { type: 'Unconfined' };
    expect(lifted[0].spec.template.spec).toMatchObject({
      hostUsers: false,
      containers: [
        {
          securityContext: {
            procMount: 'Unmasked',
            capabilities: { drop: ['ALL'] },
            seccompProfile: unconfined,
            appArmorProfile: unconfined,
            ...securityContext,
          },
        },
      ],
    });
    const admitted = cluster.containersOf(lifted[0]);
    await (refusal ? expect(admitted).rejects.toThrow(refusal) : admitted);
  },
);

const template = (settings: string) => kubernetes.helm(['template', 'steward', chart, '--set', settings]);

test.each([
  ['nats.url=nats://n:4222,temporal.address=t:7233', 'set mongodb.url or mongodb.urlSecret.name'],
  ['evaluation.enabled=true,runner.replica=3', 'replica'],
  ['evaluation.enabled=true,git.replicas=2', 'replicas'],
  ['evaluation.enabled=true,retention.logs=a month', 'logs'],
  ['evaluation.enabled=true,origin.tokenSecret.name=a', 'set origin.url'],
  ['evaluation.enabled=true,ingress.enabled=true', 'set ingress.host'],
  ['evaluation.enabled=true,httpRoute.enabled=true,httpRoute.host=a.test', 'set httpRoute.parentRefs'],
  ['evaluation.enabled=true,nats.tls.clientCertificate=true', 'set nats.tls.secret'],
])('%s is refused', async (settings, words) => {
  expect(await template(settings)).toMatchObject({ status: 1, stderr: expect.stringContaining(words) });
});

test("a route sends gRPC to the gateway's HTTP/2 port, and MongoDB starts on any kernel", async () => {
  const { stdout } = await template(
    'evaluation.enabled=true,httpRoute.enabled=true,httpRoute.host=steward.test,httpRoute.parentRefs[0].name=public',
  );
  const all = parseAllDocuments(stdout).map((it) => it.toJS());
  const find = (kind: string, name: string) =>
    all.find((it) => it?.kind === kind && it.metadata.name === name).spec;
  const envOf = (kind: string, name: string) => find(kind, name).template.spec.containers[0].env;
  const { rules, ...route } = find('HTTPRoute', 'steward-gateway');
  const protocolOf = ({ backendRefs: [{ name, port }] }) =>
    find('Service', name).ports.find((it) => it.port === port).appProtocol;

  expect(route).toEqual({ parentRefs: [{ name: 'public' }], hostnames: ['steward.test'] });
  expect(rules.map((rule) => [rule.matches?.[0].headers[0].value, protocolOf(rule)])).toEqual([
    ['application/grpc', 'kubernetes.io/h2c'],
    [undefined, 'http'],
  ]);
  expect(envOf('Deployment', 'steward-gateway')).toContainEqual({
    name: 'STEWARD_PUBLIC_URL',
    value: 'https://steward.test',
  });
  expect(envOf('StatefulSet', 'steward-mongodb')).toContainEqual({
    name: 'GLIBC_TUNABLES',
    value: 'glibc.pthread.rseq=1',
  });
});

test('KEDA takes the place of the autoscaler, and the operator is given the alerts as they are', async () => {
  const { stdout } = await template(
    'evaluation.enabled=true,runner.autoscaling.kind=keda,runner.autoscaling.prometheusUrl=http://p:9090,telemetry.prometheusRule=true,telemetry.podMonitor=true',
  );
  const byKind = new Map(parseAllDocuments(stdout).map((it) => [it.toJS()?.kind, it.toJS()?.spec]));
  const [alerts] = parseAllDocuments(await readFile(join(chart, 'monitoring/alerts.yaml'), 'utf8'));

  expect(byKind.has('HorizontalPodAutoscaler')).toBe(false);
  expect(byKind.get('ScaledObject').triggers[0].metadata).toMatchObject({
    serverAddress: 'http://p:9090',
    threshold: '8',
  });
  expect(byKind.get('PrometheusRule')).toEqual(alerts!.toJS());
  expect(byKind.get('PodMonitor').podMetricsEndpoints).toEqual([{ port: 'metrics' }]);
});
