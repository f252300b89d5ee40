#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

command=(plumbline run "--out=$RUN")
[ -z "$ENVIRONMENT" ] || command+=("--env=$ENVIRONMENT")
[ -z "$KARPENTER" ] || command+=("--karpenter=$KARPENTER")

[ -z "$UPGRADE_FROM" ] || command+=("--upgrade-from=$UPGRADE_FROM")
[ -z "$PARTITION" ] || command+=("--partition=$PARTITION")
# Lists may be split by commas, spaces or lines, and none of their words is a pattern of files.
set -f
for name in ${PROFILE//,/ }; do command+=("--profile=$name"); done
command+=(--)
for filter in ${SCENARIOS//,/ }; do command+=("$filter"); done

# The interrupt lets the run write its report and tear down. A job's own limit would not.
[ -z "$INTERRUPT_AFTER" ] ||
  command=(timeout --signal=INT --foreground --preserve-status --kill-after=35m "${INTERRUPT_AFTER}m" "${command[@]}")
exec "${command[@]}"
