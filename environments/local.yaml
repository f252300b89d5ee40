# A real control plane for each scenario, with a fake AWS and fake kubelets. See docs/reference/environments.md.
version: 1
local: {}
