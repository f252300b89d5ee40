# A cluster where Karpenter already runs, by default that of the current context. See docs/reference/existing.md.
version: 1
existing:
  cpu_limit: 32
  controller:
    namespace: kube-system
    selector: app.kubernetes.io/name=karpenter
