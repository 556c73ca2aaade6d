image:
  # Build it from deploy/Dockerfile, and push it to your registry.
  repository: steward
  # Defaults to the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret with admin-token, service-token, runner-token and secret-key, each different and of 32 characters
# or more. Without one, the chart makes its own and keeps it on uninstall. If only runner-token is missing, the
# chart makes that. Both need a live cluster, so give all four if you use `helm template`.
existingSecret: ''

# Stops every service and leaves the git service's pod idle, for `steward restore`.
maintenance: false

# One MongoDB, NATS and Temporal each, with no replica, and no login for MongoDB. Not for production.
evaluation:
  enabled: false
  storage: 5Gi
  storageClass: ''
  images:
    mongodb: mongo:8.0
    nats: nats:2.11
    temporal: temporalio/temporal:1.8.2

mongodb:
  # Of a replica set. Give one that holds a password as urlSecret.
  url: ''
  urlSecret: { name: '', key: url }
  # Mounted at /etc/steward/mongodb, for the URL's tlsCAFile and tlsCertificateKeyFile.
  tlsSecret: ''

nats:
  # With JetStream. It may hold user:password@ or token@, and tls:// requires TLS.
  url: ''
  urlSecret: { name: '', key: url }
  # A user's JWT and seed.
  credsSecret: { name: '', key: nats.creds }
  # The secret holds ca.crt and, for a client certificate, tls.crt and tls.key.
  tls: { secret: '', clientCertificate: false }
  # Of the stream, when it is made.
  replicas: 1

temporal:
  address: ''
  namespace: default
  # For links from runs' reports.
  uiUrl: ''
  apiKeySecret: { name: '', key: api-key }
  # The secret is as for NATS. An API key or a secret turns TLS on by itself.
  tls: { enabled: false, secret: '', clientCertificate: false }

# The login for every origin at or under this URL, unless its project has one of its own.
origin:
  url: ''
  tokenSecret: { name: '', key: token }
  sshKeySecret: { name: '', key: ssh-privatekey }

# A duration, or forever. An empty value is the default of docs/reference/backups.md, which spares what an earlier release stored.
retention:
  transcripts: ''
  logs: ''
  records: ''
  lfsCopies: ''
  events: 7d

telemetry:
  # Receives traces and metrics by OTLP over HTTP, as in http://collector:4318.
  otlpEndpoint: ''
  logLevel: info
  # These two need the Prometheus Operator. Pods carry prometheus.io annotations in any case.
  podMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  grafanaDashboard: false
  # Added to those three.
  labels: {}

gateway:
  replicas: 2
  # Calls a second for each token, on each replica. 0 turns it off.
  rateLimit: 500
  # Where people reach it. Defaults to the route's or the ingress's host.
  publicUrl: ''
  # With a kubernetes.io/tls Secret the gateway itself serves TLS, through the Service <name>-gateway-tls.
  tls: { secret: '', serviceType: ClusterIP, serviceAnnotations: {} }

# An HTTPRoute of the Gateway API, for HTTP and gRPC. The Gateway ends TLS, and must speak HTTP/2 to a Service
# port whose appProtocol is kubernetes.io/h2c.
httpRoute:
  enabled: false
  host: ''
  # Such as [{ name: public, namespace: gateways, sectionName: https }]
  parentRefs: []

# Or two Ingresses on one host, for any controller. It must allow large bodies and long streams, and speak HTTP/2
# to the second, which has grpcAnnotations too. Those below tell ingress-nginx so, and other controllers ignore them.
ingress:
  enabled: false
  className: ''
  host: ''
  tlsSecret: ''
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: '0'
    nginx.ingress.kubernetes.io/proxy-read-timeout: '3600'
    nginx.ingress.kubernetes.io/proxy-request-buffering: 'off'
  grpcAnnotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPC

task: { replicas: 2 }
agent-registry: { replicas: 2 }
lock: { replicas: 2 }
# Each pod downloads the embedding model (250 MB) as it starts, and searches by keywords until it has it. To
# mount the model or turn it off, see docs/reference/embeddings.md.
memory:
  replicas: 2
  resources: { limits: { memory: 2Gi } }

git:
  # It holds work that has not landed, and is kept on uninstall.
  volume: { size: 20Gi, storageClass: '', existingClaim: '' }
  resources: { requests: { cpu: 250m, memory: 512Mi }, limits: { memory: 2Gi } }

runner:
  # Commands run in a sandbox, which a pod cannot make under the default security settings. While this is
  # false, runners run only the commands of projects that have --no-sandbox.
  # true gives runners' pods a user namespace and an unmasked /proc, and lifts their seccomp and AppArmor
  # profiles, unless you name Localhost ones. It needs Kubernetes 1.33 or later. See docs/reference/deployment.md.
  allowSandbox: false
  # One with your toolchain and agents. Defaults to the image above.
  image: ''
  # Tasks' sessions at once, on each.
  maxSessions: 8
  # How long a stopping runner lets its work finish, before it saves the rest for another.
  drainSeconds: 300
  # Defaults to all.
  clusters: []
  resources: { requests: { cpu: '2', memory: 4Gi }, limits: { memory: 8Gi } }
  # The least, when they scale.
  replicas: 2
  autoscaling:
    # hpa scales on processor use, and keda on the ready and running tasks. none does not scale.
    kind: hpa
    maxReplicas: 10
    cpuPercent: 70
    # For keda.
    prometheusUrl: ''

# For every service. Each service's own section may override these.
pods:
  resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 1Gi } }
  env: {}
  envFrom: []
  volumes: []
  volumeMounts: []
  annotations: {}
  serviceAccountName: ''
  runtimeClassName: ''
  # false gives a pod a user namespace.
  hostUsers: true
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: { type: RuntimeDefault }
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: { drop: [ALL] }

networkPolicy:
  enabled: true
  # Who may reach the gateway besides Steward's pods, and who the metrics. Empty means anyone.
  gatewayFrom: []
  metricsFrom: []
  # If given, runners reach only Steward's pods and what these rules allow. Include DNS, NATS and Temporal.
  runnerEgress: []
