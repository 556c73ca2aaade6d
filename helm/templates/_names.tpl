{{- define "steward.name" -}}
{{- contains "steward" .Release.Name | ternary .Release.Name (printf "%s-steward" .Release.Name) | trunc 36 | trimSuffix "-" -}}
{{- end -}}

{{/* The templates below take a list of the root context and a component's name. */}}

{{- define "steward.host" -}}
{{- include "steward.name" (first .) }}-{{ last . -}}
{{- end -}}

{{- define "steward.selector" -}}
app.kubernetes.io/name: steward
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end -}}
{{- end -}}

{{- define "steward.labels" -}}
{{ include "steward.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{- define "steward.metadata" -}}
name: {{ include "steward.host" . }}
labels: {{- include "steward.labels" . | nindent 2 }}
{{- end -}}

{{- define "steward.services" -}}
gateway task agent-registry lock memory git runner
{{- end -}}

{{- define "steward.secret" -}}
{{- .Values.existingSecret | default (include "steward.host" (list . "keys")) -}}
{{- end -}}

{{/* The Secret with runner-token. For an existing one that is seen to lack it, the chart makes a second. */}}
{{- define "steward.runnerSecret" -}}
{{- $given := and .Values.existingSecret (lookup "v1" "Secret" .Release.Namespace .Values.existingSecret).data -}}
{{- if and $given (not (hasKey $given "runner-token")) -}}
{{- include "steward.host" (list . "runner-token") -}}
{{- else -}}
{{- include "steward.secret" . -}}
{{- end -}}
{{- end -}}

{{- define "steward.image" -}}
{{- .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion -}}
{{- end -}}

{{/* Where a route or an ingress serves Steward, if one does. */}}
{{- define "steward.routedUrl" -}}
{{- if .Values.httpRoute.enabled -}}
https://{{ .Values.httpRoute.host }}
{{- else if .Values.ingress.enabled -}}
https://{{ .Values.ingress.host }}
{{- end -}}
{{- end -}}
