{{- if .Values.evaluation.enabled }}
{{- $evaluation := .Values.evaluation }}
{{- $runnerToken := dict "secretKeyRef" (dict "name" (include "steward.runnerSecret" .) "key" "runner-token") | toJson }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "steward.metadata" (list . "nats") | nindent 2 }}
data:
  nats.conf: 'authorization { token: $QUOTED_TOKEN }'
{{- range $name, $port := dict "mongodb" 27017 "nats" 4222 "temporal" 7233 }}
{{- $it := list $ $name }}
---
apiVersion: v1
kind: Service
metadata: {{- include "steward.metadata" $it | nindent 2 }}
spec:
  selector: {{- include "steward.selector" $it | nindent 4 }}
  ports:
    - { name: tcp, port: {{ $port }} }
    {{- if eq $name "temporal" }}
    - { name: ui, port: 8233 }
    {{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "steward.metadata" $it | nindent 2 }}
spec:
  serviceName: {{ include "steward.host" $it }}
  selector:
    matchLabels: {{- include "steward.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "steward.selector" $it | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{ toJson $.Values.pods.podSecurityContext }}
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      containers:
        - name: {{ $name }}
          image: {{ get $evaluation.images $name | quote }}
          securityContext: {{ toJson $.Values.pods.securityContext }}
          resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 2Gi } }
          env:
            - { name: HOME, value: /tmp }
            - { name: TEMPORAL_VERSION_CHECK_DISABLED, value: '1' }
            {{- if eq $name "mongodb" }}
            {{- /* The image turns this off, and MongoDB then does not start on Linux 6.19 to 7.0.13. */}}
            - { name: GLIBC_TUNABLES, value: glibc.pthread.rseq=1 }
            {{- else if eq $name "nats" }}
            - { name: TOKEN, valueFrom: {{ $runnerToken }} }
            {{- /* NATS parses the value, and would take one that starts with a digit for a number. */}}
            - { name: QUOTED_TOKEN, value: '"$(TOKEN)"' }
            {{- end }}
          volumeMounts:
            - { name: data, mountPath: /data/db }
            - { name: tmp, mountPath: /tmp }
            {{- if eq $name "nats" }}
            - { name: config, mountPath: /etc/steward, readOnly: true }
            {{- end }}
          {{- if eq $name "mongodb" }}
          args: [--dbpath=/data/db, --bind_ip=0.0.0.0, --nounixsocket, --replSet=steward, --wiredTigerCacheSizeGB=0.5, --setParameter=transactionLifetimeLimitSeconds=12]
          readinessProbe:
            timeoutSeconds: 10
            exec:
              command:
                - mongosh
                - --quiet
                - --eval
                - "disableTelemetry(); if (!db.hello().setName) rs.initiate({ _id: 'steward', members: [{ _id: 0, host: 'localhost:27017' }] }); quit(db.hello().isWritablePrimary ? 0 : 1)"
          {{- else if eq $name "nats" }}
          args: [--addr=0.0.0.0, --jetstream, --store_dir=/data/db, --config=/etc/steward/nats.conf]
          readinessProbe: { tcpSocket: { port: {{ $port }} } }
          {{- else }}
          args:
            - server
            - start-dev
            - --ip=127.0.0.1
            - --port=7234
            - --ui-port=8234
            - --db-filename=/data/db/temporal.db
            - --namespace={{ $.Values.temporal.namespace }}
            - --dynamic-config-value=history.transferProcessorMaxPollRPS=1000
            - --dynamic-config-value=frontend.enableServerVersionCheck=false
        {{- /* The server can have no login, so it listens only inside the pod, and this asks for one. */}}
        - name: front
          image: {{ include "steward.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [serve, temporal-front]
          securityContext: {{ toJson $.Values.pods.securityContext }}
          resources: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 512Mi } }
          env:
            - { name: STEWARD_LISTEN, value: '0.0.0.0:{{ $port }}' }
            - { name: STEWARD_HTTP_LISTEN, value: '0.0.0.0:8233' }
            - { name: STEWARD_TEMPORAL_ADDRESS, value: '127.0.0.1:7234' }
            - { name: STEWARD_TEMPORAL_UI_URL, value: 'http://127.0.0.1:8234' }
            - { name: STEWARD_RUNNER_TOKEN, valueFrom: {{ $runnerToken }} }
            - { name: STEWARD_ADMIN_TOKEN, valueFrom: { secretKeyRef: { name: {{ include "steward.secret" $ | quote }}, key: admin-token } } }
          readinessProbe: { tcpSocket: { port: {{ $port }} } }
          {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if eq $name "nats" }}
        - { name: config, configMap: { name: {{ include "steward.host" $it }} } }
        {{- end }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ $evaluation.storage }} } }
        {{- with $evaluation.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
{{- end }}
{{- end }}
