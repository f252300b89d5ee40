# yaml-language-server: $schema=./scenario.schema.json
version: 2
summary: A pool that consolidates gives up its node when the workload is scaled to zero.
karpenter: 1.0.0
steps:
  - apply:
      files: [manifests/pool.yaml, manifests/web.yaml]
  - wait: { ready: web }
  - patch:
      object: NodePool/general
      merge: { spec: { disruption: { consolidateAfter: 0s } } }

  - scale: { object: web, replicas: 0 }

  - expect: { nodes: { count: 0, with: { pool: general } } }
exercises: [only-eligible-disrupted]
