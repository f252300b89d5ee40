paths:
  .github/workflows/*.yml:
    ignore:
      # GitHub added these two after actionlint 1.7.12.
      - property "workflow_(repository|sha)" is not defined in object type \{check_run_id
