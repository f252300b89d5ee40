# yaml-language-server: $schema=./scenario.schema.json
version: 2
summary: An upgrade leaves a pool's node alone, and the new release can replace it.
steps:
  - apply:
      files: [manifests/pool.yaml, manifests/web.yaml]
  - wait: { ready: web }

  - upgrade
  - settle
  - expect: { undisturbed: general }

  - delete-node: { running: web }
  - wait: { replaced: general }
  - expect: { ready: web }
exercises: [upgrade-leaves-nodes-alone]
