{{/*
What one component is given, as YAML: `env` and `secrets` by variable, and `files`, the Secrets to mount
under /etc/steward, by folder. Empty values are left out later. A runner gets no key but its own
token, and nothing that opens MongoDB.
*/}}
{{- define "steward.settings" -}}
{{- $root := first . -}}
{{- $name := last . -}}
{{- $v := $root.Values -}}
{{- $prefix := include "steward.name" $root -}}
{{- $keys := include "steward.secret" $root -}}
{{- $runnerToken := dict "name" (include "steward.runnerSecret" $root) "key" "runner-token" -}}
{{- $env := dict "STEWARD_LOG_LEVEL" $v.telemetry.logLevel -}}
{{- $secrets := dict -}}
{{- $files := dict -}}
{{- $tls := dict -}}

{{- if not (has $name (list "gateway" "runner")) -}}
  {{- $url := include "steward.server" (list $root "mongodb.url or mongodb.urlSecret.name" $v.mongodb.url $v.mongodb.urlSecret.name (printf "mongodb://%s-mongodb:27017/?directConnection=true" $prefix)) -}}
  {{- $_ := set $env "STEWARD_MONGODB_URL" $url -}}
  {{- $_ = set $secrets "STEWARD_MONGODB_URL" $v.mongodb.urlSecret -}}
  {{- $_ = set $files "mongodb" $v.mongodb.tlsSecret -}}
{{- end -}}

{{- if ne $name "migrate" -}}
  {{- range include "steward.services" $root | splitList " " -}}
    {{- $_ := set $env (printf "STEWARD_%s_ADDRESS" (upper . | replace "-" "_")) (printf "%s-%s:7420" $prefix .) -}}
  {{- end -}}
  {{- $env = merge $env (dict
    "STEWARD_LISTEN" "0.0.0.0:7420"
    "STEWARD_CONNECTIONS" "4"
    "STEWARD_METRICS_LISTEN" "0.0.0.0:9464"
    "STEWARD_GIT_HTTP_ADDRESS" (printf "%s-git:7421" $prefix)
    "STEWARD_NATS_URL" (include "steward.server" (list $root "nats.url or nats.urlSecret.name" $v.nats.url $v.nats.urlSecret.name (printf "nats://%s-nats:4222" $prefix)))
    "STEWARD_NATS_REPLICAS" (toString $v.nats.replicas)
    "STEWARD_KEEP_EVENTS" $v.retention.events
    "STEWARD_KEEP_LFS_COPIES" $v.retention.lfsCopies
    "STEWARD_KEEP_LOGS" $v.retention.logs
    "STEWARD_KEEP_RECORDS" $v.retention.records
    "STEWARD_KEEP_TRANSCRIPTS" $v.retention.transcripts
    "STEWARD_TEMPORAL_NAMESPACE" $v.temporal.namespace
    "OTEL_EXPORTER_OTLP_ENDPOINT" $v.telemetry.otlpEndpoint) -}}
  {{- $_ := set $secrets "STEWARD_RUNNER_TOKEN" $runnerToken -}}
  {{- if ne $name "runner" -}}
    {{- $_ = set $secrets "STEWARD_SERVICE_TOKEN" (dict "name" $keys "key" "service-token") -}}
  {{- end -}}
  {{- if not (or $v.nats.url $v.nats.urlSecret.name) -}}
    {{- $_ = set $secrets "STEWARD_NATS_TOKEN" $runnerToken -}}
  {{- end -}}
  {{- $_ = set $secrets "STEWARD_NATS_URL" $v.nats.urlSecret -}}
  {{- $_ = set $tls "nats" $v.nats.tls -}}
  {{- with $v.nats.credsSecret.name -}}
    {{- $_ = set $files "nats-creds" . -}}
    {{- $_ = set $env "STEWARD_NATS_CREDS_FILE" (printf "/etc/steward/nats-creds/%s" $v.nats.credsSecret.key) -}}
  {{- end -}}
{{- end -}}

{{- if has $name (list "agent-registry" "git") -}}
  {{- $_ := set $secrets "STEWARD_SECRET_KEY" (dict "name" $keys "key" "secret-key") -}}
{{- end -}}

{{- if eq $name "gateway" -}}
  {{- $_ := set $env "STEWARD_RATE_LIMIT" (int $v.gateway.rateLimit | toString) -}}
  {{- $_ = set $env "STEWARD_PUBLIC_URL" ($v.gateway.publicUrl | default (include "steward.routedUrl" $root)) -}}
  {{- with $v.gateway.tls.secret -}}
    {{- $_ = set $files "tls" . -}}
    {{- $env = merge $env (dict "STEWARD_TLS_LISTEN" "0.0.0.0:7443" "STEWARD_TLS_CERT_FILE" "/etc/steward/tls/tls.crt" "STEWARD_TLS_KEY_FILE" "/etc/steward/tls/tls.key") -}}
  {{- end -}}
{{- else if eq $name "agent-registry" -}}
  {{- $_ := set $secrets "STEWARD_ADMIN_TOKEN" (dict "name" $keys "key" "admin-token") -}}
  {{- $_ = set $env "STEWARD_TEMPORAL_UI_URL" $v.temporal.uiUrl -}}
{{- else if eq $name "git" -}}
  {{- $env = merge $env (dict "STEWARD_HTTP_LISTEN" "0.0.0.0:7421" "STEWARD_DATA_DIR" "/data/steward" "STEWARD_ORIGIN_URL" $v.origin.url) -}}
  {{- $secrets = merge $secrets (dict "STEWARD_ORIGIN_TOKEN" $v.origin.tokenSecret "STEWARD_ORIGIN_SSH_KEY" $v.origin.sshKeySecret) -}}
  {{- if and (or $v.origin.tokenSecret.name $v.origin.sshKeySecret.name) (not $v.origin.url) -}}
    {{- fail "set origin.url, which says to which origins the token or key may be sent" -}}
  {{- end -}}
{{- else if eq $name "runner" -}}
  {{- $env = merge $env (dict
    "STEWARD_DATA_DIR" "/data/steward"
    "STEWARD_DRAIN" (printf "%ds" (int $v.runner.drainSeconds))
    "STEWARD_MAX_SESSIONS" (toString $v.runner.maxSessions)
    "STEWARD_CLUSTERS" (join "," $v.runner.clusters)
    "STEWARD_TEMPORAL_TLS" (toString $v.temporal.tls.enabled)
    "STEWARD_TEMPORAL_ADDRESS" (include "steward.server" (list $root "temporal.address" $v.temporal.address "" (printf "%s-temporal:7233" $prefix)))) -}}
  {{- $_ := set $secrets "STEWARD_TEMPORAL_API_KEY" $v.temporal.apiKeySecret -}}
  {{- if not $v.temporal.address -}}
    {{- $_ = set $secrets "STEWARD_TEMPORAL_TOKEN" $runnerToken -}}
  {{- end -}}
  {{- $_ = set $tls "temporal" $v.temporal.tls -}}
{{- end -}}

{{- range $server, $it := $tls -}}
  {{- if and $it.clientCertificate (not $it.secret) -}}
    {{- fail (printf "set %s.tls.secret, which holds the client certificate" $server) -}}
  {{- end -}}
  {{- if $it.secret -}}
    {{- $_ := set $files $server $it.secret -}}
    {{- range $kind, $file := $it.clientCertificate | ternary (dict "CA" "ca.crt" "CERT" "tls.crt" "KEY" "tls.key") (dict "CA" "ca.crt") -}}
      {{- $_ = set $env (printf "STEWARD_%s_%s_FILE" (upper $server) $kind) (printf "/etc/steward/%s/%s" $server $file) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- dict "env" $env "secrets" $secrets "files" $files | toYaml -}}
{{- end -}}

{{/* A server's address as it was given, nothing if a Secret has it, or else the evaluation server's. */}}
{{- define "steward.server" -}}
{{- $given := index . 2 -}}
{{- if index . 3 -}}
{{- else if $given -}}
  {{- $given -}}
{{- else if (first .).Values.evaluation.enabled -}}
  {{- last . -}}
{{- else -}}
  {{- fail (printf "set %s, or evaluation.enabled=true to try Steward with servers of its own" (index . 1)) -}}
{{- end -}}
{{- end -}}
