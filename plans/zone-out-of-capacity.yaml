# yaml-language-server: $schema=./scenario.schema.json
version: 2
summary: With two zones out of capacity, a workload gets its node in the third.
steps:
  - inject:
      name: first-zone
      fault: { no-capacity: { zone: us-east-1a } }
  - inject:
      fault: { no-capacity: { zone: us-east-1b } }

  - apply:
      files: [manifests/pool.yaml, manifests/web.yaml]

  - wait: { struck: first-zone }
  - expect: { ready: web }
  - expect: { nodes: { count: 1, with: { labels: { topology.kubernetes.io/zone: us-east-1c } } } }
