# A kind cluster, with a fake AWS and fake kubelets. See docs/kind.md.
version: 1
kind:
  cluster: plumbline
