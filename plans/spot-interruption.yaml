# yaml-language-server: $schema=./scenario.schema.json
version: 2
summary: A spot warning moves a workload to a new node.
steps:
  - apply:
      files: [manifests/spot-pool.yaml, manifests/web.yaml]
  - wait: { ready: web }

  - interrupt: { node: { running: web }, notice: spot-warning }

  - wait: { replaced: spot }
  - expect: { ready: web }
  - expect: { nodes: { count: 1, with: { labels: { karpenter.sh/capacity-type: spot } } } }
exercises: [interruption-handled]
