#!/usr/bin/env bash
# Says which steps follow, and refuses now an input that would fail only after hours of running.
source "$(dirname "$0")/common.sh"

case $COMMAND in
install | run | gate | run-and-gate) ;;
*) fail "\`command\` is '$COMMAND'; write install, run, gate or run-and-gate" ;;
esac
[[ $BASELINES =~ ^(0|[1-9][0-9]*)$ ]] || fail "\`baselines\` is '$BASELINES'; write a number such as 7"
[[ $INTERRUPT_AFTER =~ ^([0-9]+(\.[0-9]+)?)?$ ]] ||
  fail "\`interrupt-after\` is '$INTERRUPT_AFTER'; write minutes as a number such as 255"
[[ $ARTIFACT != *[\":\<\>\|\*\?\\/$'\r\n']* ]] ||
  fail "\`artifact\` is '$ARTIFACT'; GitHub takes no name with a line break or one of \" : < > | * ? \\ /"

if [[ $COMMAND == run* ]]; then output run true; fi
if [[ $COMMAND == *gate ]]; then
  [ -z "$POLICY" ] || [ -f "$POLICY" ] ||
    fail "there is no policy file $POLICY; check the repository out first, or correct \`policy\`"
  [ -n "$ARTIFACT" ] || [ "$BASELINES" = 0 ] ||
    fail "baselines are found by their artifact; name one in \`artifact\`, or set \`baselines\` to 0"
  output gate true
fi
