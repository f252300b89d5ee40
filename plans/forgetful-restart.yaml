version: 1
scenario: join::one_node
faults:
  - upset: kill-after
    write: CreateFleet
    occasion: 1
