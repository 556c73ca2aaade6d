{{- if not .Values.git.volume.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "steward.metadata" (list . "git") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ .Values.git.volume.size }} } }
  {{- with .Values.git.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- if not .Values.existingSecret }}
{{- $stored := (lookup "v1" "Secret" .Release.Namespace (include "steward.secret" .)).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "steward.metadata" (list . "keys") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
data:
  {{- range list "admin-token" "service-token" "runner-token" "secret-key" }}
  {{ . }}: {{ get $stored . | default (randAlphaNum 48 | b64enc) }}
  {{- end }}
{{- else if ne (include "steward.runnerSecret" .) .Values.existingSecret }}
{{- $service := get (lookup "v1" "Secret" .Release.Namespace .Values.existingSecret).data "service-token" | required "existingSecret has no service-token" }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "steward.metadata" (list . "runner-token") | nindent 2 }}
data:
  runner-token: {{ printf "runner:%s" (b64dec $service) | sha256sum | b64enc }}
{{- end }}
