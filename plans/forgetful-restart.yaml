version: 1
scenario: join::one_node
faults:
  - fault: kill-after
    write: CreateFleet
    occurrence: 1
