settings:
  clusterName: ""
  interruptionQueue: ""
serviceAccount:
  name: ""
controller:
  env: []
