name: steward

x-environment: &environment
  STEWARD_LISTEN: 0.0.0.0:7420
  STEWARD_NATS_URL: nats://nats:4222
  STEWARD_RUNNER_TOKEN: &runner-token ${STEWARD_RUNNER_TOKEN:?add it to .env as .env.example shows, and fill it in}
  STEWARD_NATS_TOKEN: *runner-token
  STEWARD_GATEWAY_ADDRESS: gateway:7420
  STEWARD_TASK_ADDRESS: task:7420
  STEWARD_AGENT_REGISTRY_ADDRESS: agent-registry:7420
  STEWARD_LOCK_ADDRESS: lock:7420
  STEWARD_MEMORY_ADDRESS: memory:7420
  STEWARD_GIT_ADDRESS: git:7420
  STEWARD_GIT_HTTP_ADDRESS: git:7421
  STEWARD_RUNNER_ADDRESS: runner:7420
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318

# Runners get none of what follows.
x-service-environment: &service-environment
  <<: *environment
  STEWARD_SERVICE_TOKEN: ${STEWARD_SERVICE_TOKEN:?copy .env.example to .env and fill it in}

x-stored-environment: &stored-environment
  <<: *service-environment
  STEWARD_MONGODB_URL: mongodb://mongodb:27017/?directConnection=true

x-service: &service
  image: steward:0.2.0
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

# Runners are not on the network of MongoDB, which has no login.
x-stored-service: &stored-service
  <<: *service
  networks: [default, database]
  depends_on:
    mongodb: { condition: service_healthy }

services:
  gateway:
    <<: *service
    build: { context: ., dockerfile: deploy/Dockerfile }
    command: [serve, gateway]
    environment: *service-environment
    ports: ['127.0.0.1:7420:7420']
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7420/healthz').then(({ ok }) => process.exit(+!ok))"]
      interval: 10s
      start_period: 2m

  task:
    <<: *stored-service
    command: [serve, task]
    environment: *stored-environment

  agent-registry:
    <<: *stored-service
    command: [serve, agent-registry]
    environment:
      <<: *stored-environment
      STEWARD_ADMIN_TOKEN: ${STEWARD_ADMIN_TOKEN:?copy .env.example to .env and fill it in}
      STEWARD_SECRET_KEY: ${STEWARD_SECRET_KEY:?copy .env.example to .env and fill it in}
      STEWARD_TEMPORAL_UI_URL: http://localhost:8233

  lock:
    <<: *stored-service
    command: [serve, lock]
    environment: *stored-environment

  memory:
    <<: *stored-service
    command: [serve, memory]
    environment: *stored-environment
    # It keeps the embedding model, which is downloaded once.
    volumes: ['model:/data']

  git:
    <<: *stored-service
    command: [serve, git]
    environment:
      <<: *stored-environment
      STEWARD_HTTP_LISTEN: 0.0.0.0:7421
      STEWARD_DATA_DIR: /data/steward
      STEWARD_SECRET_KEY: ${STEWARD_SECRET_KEY}
      STEWARD_ORIGIN_URL: ${STEWARD_ORIGIN_URL:-}
      STEWARD_ORIGIN_TOKEN: ${STEWARD_ORIGIN_TOKEN:-}
    volumes: ['git:/data']

  # It cannot make a sandbox, and so runs no command, until you add deploy/compose.sandbox.yml or give a project
  # --no-sandbox. See docs/reference/deployment.md.
  runner:
    <<: *service
    image: ${STEWARD_RUNNER_IMAGE:-steward:0.2.0}
    command: [serve, runner]
    environment:
      <<: *environment
      STEWARD_TEMPORAL_ADDRESS: temporal-front:7233
      STEWARD_TEMPORAL_TOKEN: *runner-token
      STEWARD_DATA_DIR: /data/steward
      STEWARD_MAX_SESSIONS: ${STEWARD_MAX_SESSIONS:-8}
      STEWARD_DRAIN: 60s
    stop_grace_period: 90s
    deploy:
      replicas: ${STEWARD_RUNNERS:-2}
    # It stops before these, which it needs to save its sessions.
    depends_on: [gateway, task, agent-registry, lock, memory, git, nats, temporal-front]

  mongodb:
    image: mongo:8.0
    restart: unless-stopped
    environment:
      # The image turns this off, and MongoDB then does not start on Linux 6.19 to 7.0.13.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    command:
      - --dbpath=/data/db
      - --bind_ip=0.0.0.0
      - --nounixsocket
      - --replSet=steward
      - --wiredTigerCacheSizeGB=0.5
      - --setParameter=transactionLifetimeLimitSeconds=12
    networks: [database]
    volumes: ['mongodb:/data/db']
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - "disableTelemetry(); if (!db.hello().setName) rs.initiate({ _id: 'steward', members: [{ _id: 0, host: 'localhost:27017' }] }); quit(db.hello().isWritablePrimary ? 0 : 1)"
      interval: 10s
      start_period: 1m

  nats:
    image: nats:2.11
    restart: unless-stopped
    command: [--addr=0.0.0.0, --jetstream, --store_dir=/data, --config=/etc/steward/nats.conf]
    # NATS parses the value, and would take one that starts with a digit for a number.
    environment: { QUOTED_TOKEN: '"${STEWARD_RUNNER_TOKEN}"' }
    volumes: ['nats:/data', './deploy/nats.conf:/etc/steward/nats.conf:ro']

  # Temporal's development server can have no login, so only this reaches it, and asks for one.
  temporal-front:
    <<: *service
    command: [serve, temporal-front]
    environment:
      STEWARD_LISTEN: 0.0.0.0:7233
      STEWARD_HTTP_LISTEN: 0.0.0.0:8233
      STEWARD_TEMPORAL_ADDRESS: temporal:7233
      STEWARD_TEMPORAL_UI_URL: http://temporal:8233
      STEWARD_RUNNER_TOKEN: *runner-token
      STEWARD_ADMIN_TOKEN: ${STEWARD_ADMIN_TOKEN}
    networks: [default, temporal]
    ports: ['127.0.0.1:8233:8233']
    depends_on: [temporal]

  # It serves the Temporal UI too.
  temporal:
    image: temporalio/temporal:1.8.2
    restart: unless-stopped
    command:
      - server
      - start-dev
      - --ip=0.0.0.0
      - --db-filename=/home/temporal/temporal.db
      - --dynamic-config-value=history.transferProcessorMaxPollRPS=1000
      - --dynamic-config-value=frontend.enableServerVersionCheck=false
    environment: { TEMPORAL_VERSION_CHECK_DISABLED: '1' }
    networks: [temporal]
    volumes: ['temporal:/home/temporal']

  collector:
    image: otel/opentelemetry-collector-contrib:0.135.0
    restart: unless-stopped
    ports: ['127.0.0.1:8889:8889']
    volumes: ['./deploy/collector.yaml:/etc/otelcol-contrib/config.yaml:ro']

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports: ['127.0.0.1:16686:16686']

networks:
  database: { internal: true }
  temporal: { internal: true }

volumes:
  git:
  model:
  mongodb:
  nats:
  temporal:
