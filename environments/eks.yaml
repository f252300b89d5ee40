# A new EKS cluster for each run. docs/reference/eks.md lists every setting.
version: 1
eks:
  kubernetes: newest
  system_nodes:
    instance_type: m5.large
    count: 2
  ami_alias: al2023@latest
  cpu_limit: 64
  expires_after: 8h
