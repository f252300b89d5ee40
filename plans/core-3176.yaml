version: 1
scenario: replacement::category_change
faults:
  - upset: user-delete
    write: create nodeclaims
    occasion: 1
