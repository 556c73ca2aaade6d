{{- if .Values.httpRoute.enabled }}
{{- $route := .Values.httpRoute }}
{{- $service := include "steward.host" (list . "gateway") }}
{{- if not $route.parentRefs }}{{ fail "set httpRoute.parentRefs to your Gateway's HTTPS listener" }}{{ end }}
{{- /* A Gateway may refuse a GRPCRoute and an HTTPRoute on one host, so this one carries both. */}}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "steward.metadata" (list . "gateway") | nindent 2 }}
spec:
  parentRefs: {{ toJson $route.parentRefs }}
  hostnames: [{{ required "set httpRoute.host" $route.host | quote }}]
  rules:
    - matches:
        - headers: [{ name: content-type, value: application/grpc }]
        - headers: [{ name: content-type, value: application/grpc+proto }]
      backendRefs: [{ name: {{ $service }}, port: 7420 }]
      timeouts: { request: 0s }
    - backendRefs: [{ name: {{ $service }}, port: 80 }]
      timeouts: { request: 0s }
{{- end }}
