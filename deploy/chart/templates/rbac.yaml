{{- define "ballast.rules" }}
# The patch sets spec.replicas where it was left out.
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers]
  verbs: [list, watch, patch]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers/status]
  verbs: [update]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, replicasets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale, replicasets/scale]
  verbs: [get, update]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
# To have a budget counted again after a shrink that dropped no pod.
- apiGroups: [policy]
  resources: [poddisruptionbudgets/status]
  verbs: [patch]
# Watched only once a Balancer has copies or units, to warn of an HPA that would misjudge it.
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
{{- if .Values.copies.enabled }}
# The admission policy in deploy/crds asks the same of whoever lists a copy in a Balancer.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, create, patch, delete]
{{- end }}
{{- if not .Values.watchNamespace }}
{{- include "ballast.nodeRules" . }}
{{- include "ballast.poolRules" . }}
{{- include "ballast.evacuationRules" . }}
{{- end }}
{{- range .Values.extraTargets }}
- apiGroups: [{{ quote .apiGroup }}]
  resources: [{{ quote .resource }}]
  verbs: [list, watch]
- apiGroups: [{{ quote .apiGroup }}]
  resources: [{{ .resource }}/scale]
  verbs: [get, update]
{{- end }}
{{- end }}

{{- define "ballast.nodeRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
{{- end }}

{{- define "ballast.poolRules" }}
- apiGroups: [balancer.x-k8s.io]
  resources: [capacitypools]
  verbs: [list, watch]
- apiGroups: [balancer.x-k8s.io]
  resources: [capacitypools/status]
  verbs: [patch]
{{- end }}

{{- define "ballast.evacuationRules" }}
- apiGroups: [balancer.x-k8s.io]
  resources: [evacuations]
  verbs: [list, watch]
- apiGroups: [balancer.x-k8s.io]
  resources: [evacuations/status]
  verbs: [patch]
{{- end }}

{{- define "ballast.leaseRules" }}
# RBAC cannot limit a create to one name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "ballast.lease" . | quote }}]
  verbs: [get, list, watch, update]
{{- end }}

{{- $name := include "ballast.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ballast.metadata" . | nindent 2 }}
{{- include "ballast.grant" (dict "root" . "name" $name "namespace" .Values.watchNamespace "rules" (include "ballast.rules" .)) }}
{{- include "ballast.grant" (dict "root" . "name" (print $name "-lease") "namespace" .Release.Namespace "rules" (include "ballast.leaseRules" .)) }}
{{- if and .Values.watchNamespace .Values.nodeAccess }}
{{- include "ballast.grant" (dict "root" . "name" (print $name "-nodes-" .Release.Namespace) "namespace" "" "rules" (include "ballast.nodeRules" .)) }}
{{- end }}
{{- if and .Values.watchNamespace .Values.poolAccess }}
{{- include "ballast.grant" (dict "root" . "name" (print $name "-pools-" .Release.Namespace) "namespace" "" "rules" (include "ballast.poolRules" .)) }}
{{- end }}
{{- if and .Values.watchNamespace .Values.evacuationAccess }}
{{- include "ballast.grant" (dict "root" . "name" (print $name "-evacuations-" .Release.Namespace) "namespace" "" "rules" (include "ballast.evacuationRules" .)) }}
{{- end }}
