{{/* The template of a service's pod, or of the migration's. */}}
{{- define "steward.pod" -}}
{{- $root := first . -}}
{{- $name := last . -}}
{{- $v := $root.Values -}}
{{- $own := mergeOverwrite (deepCopy $v.pods) (deepCopy (get $v $name | default dict)) -}}
{{- if and (eq $name "runner") $v.runner.allowSandbox -}}
  {{- /* Bubblewrap makes namespaces and mounts, which the default profiles forbid, and the kernel gives it a new /proc only if no part of the container's is masked. */ -}}
  {{- $_ := set $own "hostUsers" false -}}
  {{- $_ = set $own.securityContext "procMount" "Unmasked" -}}
  {{- range list "seccompProfile" "appArmorProfile" -}}
    {{- $profile := get $own.securityContext . | default (get $own.podSecurityContext .) | default dict -}}
    {{- if ne (get $profile "type") "Localhost" -}}
      {{- $_ = set $own.securityContext . (dict "type" "Unconfined") -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $settings := include "steward.settings" . | fromYaml -}}
{{- $serves := and (ne $name "migrate") (not $v.maintenance) -}}
metadata:
  labels: {{- include "steward.labels" . | nindent 4 }}
  annotations:
    {{- merge (dict) $own.annotations (dict "prometheus.io/scrape" (toString $serves) "prometheus.io/port" "9464") | toYaml | nindent 4 }}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- if not $own.hostUsers }}
  hostUsers: false
  {{- end }}
  securityContext: {{- toYaml $own.podSecurityContext | nindent 4 }}
  {{- if eq $name "migrate" }}
  restartPolicy: Never
  {{- else }}
  {{- /* A service gives itself 25 seconds to stop, after any drain. */}}
  terminationGracePeriodSeconds: {{ add 35 ($own.drainSeconds | default 0) }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "steward.selector" . | nindent 10 }}
  {{- end }}
  {{- range $key, $value := pick $own "serviceAccountName" "runtimeClassName" "nodeSelector" "tolerations" "affinity" | merge (dict "imagePullSecrets" $v.image.pullSecrets) }}
  {{- with $value }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ $name }}
      image: {{ $own.image | default (include "steward.image" $root) | quote }}
      imagePullPolicy: {{ $v.image.pullPolicy }}
      {{- if $serves }}
      args: [serve, {{ $name }}]
      ports:
        - { name: grpc, containerPort: 7420 }
        - { name: metrics, containerPort: 9464 }
        {{- if eq $name "git" }}
        - { name: http, containerPort: 7421 }
        {{- else if and (eq $name "gateway") $v.gateway.tls.secret }}
        - { name: tls, containerPort: 7443 }
        {{- end }}
      startupProbe: { grpc: { port: 7420, service: live }, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 300 }
      livenessProbe: { grpc: { port: 7420, service: live }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
      readinessProbe: { grpc: { port: 7420, service: started }, periodSeconds: 5, timeoutSeconds: 3 }
      {{- /* New connections may still arrive for a moment after a pod is told to stop. */}}
      lifecycle: { preStop: { exec: { command: [sleep, '5'] } } }
      {{- else if eq $name "migrate" }}
      args: [migrate]
      {{- else }}
      command: [tini, --, sleep, infinity]
      {{- end }}
      securityContext: {{- toYaml $own.securityContext | nindent 8 }}
      resources: {{- toYaml $own.resources | nindent 8 }}
      envFrom: {{ toJson $own.envFrom }}
      env:
        {{- range $variable, $value := mergeOverwrite $settings.env $own.env }}
        {{- with toString $value }}
        - { name: {{ quote $variable }}, value: {{ quote . }} }
        {{- end }}
        {{- end }}
        {{- range $variable, $reference := $settings.secrets }}
        {{- if $reference.name }}
        - { name: {{ $variable }}, valueFrom: { secretKeyRef: {{ toJson $reference }} } }
        {{- end }}
        {{- end }}
      volumeMounts:
        - { name: data, mountPath: /data }
        - { name: tmp, mountPath: /tmp }
        {{- range $folder, $secret := $settings.files }}
        {{- if $secret }}
        - { name: {{ $folder }}, mountPath: /etc/steward/{{ $folder }}, readOnly: true }
        {{- end }}
        {{- end }}
        {{- range $own.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - name: data
      {{- if eq $name "git" }}
      persistentVolumeClaim: { claimName: {{ $v.git.volume.existingClaim | default (include "steward.host" .) | quote }} }
      {{- else }}
      emptyDir: {}
      {{- end }}
    - { name: tmp, emptyDir: {} }
    {{- range $folder, $secret := $settings.files }}
    {{- if $secret }}
    - { name: {{ $folder }}, secret: { secretName: {{ quote $secret }} } }
    {{- end }}
    {{- end }}
    {{- range $own.volumes }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}
