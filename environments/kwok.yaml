# The kwok provider of kubernetes-sigs/karpenter, as an example of another provider. See docs/reference/providers.md.
version: 1
name: kwok
local:
  node_class:
    apiVersion: karpenter.kwok.sh/v1alpha1
    kind: KWOKNodeClass
  # kwok refuses a claim that names no instance type, as those of a static pool otherwise do.
  instance_types:
    - c-1x-amd64-linux
    - c-2x-amd64-linux
    - c-4x-amd64-linux
    - c-8x-amd64-linux
    - s-2x-amd64-linux
    - s-4x-amd64-linux
    - s-8x-amd64-linux
