apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ required "serviceAccount.name is missing" .Values.serviceAccount.name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-admin
subjects:
  - kind: ServiceAccount
    name: {{ .Values.serviceAccount.name }}
    namespace: {{ .Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  # The reference autoscaler elects no leader.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: karpenter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: karpenter
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name }}
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
      containers:
        - name: controller
          image: plumbline.invalid/reference
          env:
            - name: CLUSTER_NAME
              value: {{ required "settings.clusterName is missing" .Values.settings.clusterName | quote }}
            - name: INTERRUPTION_QUEUE
              value: {{ .Values.settings.interruptionQueue | quote }}
            {{- with .Values.controller.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
