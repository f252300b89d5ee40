# yaml-language-server: $schema=./scenario.schema.json
version: 2
summary: A drifted node stays while a PodDisruptionBudget allows no eviction, and goes once it allows one.
steps:
  - apply:
      files: [manifests/pool.yaml, manifests/web.yaml]
      objects:
        - apiVersion: policy/v1
          kind: PodDisruptionBudget
          metadata: { name: web }
          spec:
            maxUnavailable: 0
            selector: { matchLabels: { app: web } }
  - wait: { ready: web }

  - patch:
      object: NodePool/general
      merge: { spec: { template: { metadata: { labels: { revision: "2" } } } } }
  - expect: { drifted: { pool: general, count: 1 } }
  - settle
  - expect: { undisturbed: general }

  - patch:
      object: PodDisruptionBudget/web
      merge: { spec: { maxUnavailable: 1 } }
  - wait: { replaced: general }
  - wait: { ready: web }
exercises: [replacement-before-drain]
