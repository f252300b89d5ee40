# A kind cluster, with a fake AWS and fake kubelets. See docs/reference/kind.md.
version: 1
kind:
  cluster: plumbline
