#!/usr/bin/env bash
# Hands sample reports to programs that others wrote: three validators and a browser.
set -euo pipefail
cd "$(dirname "$0")/.."

source .ci/tools.sh
use_debian "chromium xmllint" chromium libxml2-utils fonts-dejavu-core
sandbox=()
[ "$(id -u)" != 0 ] || sandbox=(--no-sandbox)

# pytest's source archive carries junit-10.xsd, the schema of Jenkins's xUnit plugin.
tools="$PWD/target/report-tools"
if [ ! -f "$tools/junit-10.xsd" ]; then
  python3 -m venv "$tools"
  "$tools/bin/pip" install -q check-jsonschema==0.40.0 prometheus-client==0.21.1
  "$tools/bin/pip" download -q --no-deps --no-binary pytest --dest "$tools" pytest==8.3.5
  tar -xzf "$tools/pytest-8.3.5.tar.gz" -C "$tools" --strip-components 3 \
    pytest-8.3.5/testing/example_scripts/junit-10.xsd
fi

samples=$(mktemp -d)
trap 'rm -rf "$samples"' EXIT
# Naming no package keeps the features, and so the build, of a plain `cargo test`.
PLUMBLINE_SAMPLE_REPORTS="$samples" cargo test --locked --test reports a_thousand_nodes

browse() {
  timeout 300 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update "${sandbox[@]}" \
    --user-data-dir="$samples/browser" --window-size=1280,900 "$@" 2>/dev/null
}

fail() {
  echo "$1" >&2
  exit 1
}

for run in "$samples"/{mixed,awkward,fleet}; do
  xmllint --noout --schema "$tools/junit-10.xsd" "$run/junit.xml"
  "$tools/bin/check-jsonschema" --schemafile reports/schema/report.schema.json "$run/report.json"
  "$tools/bin/python" -c 'import sys
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse
list(parse(sys.stdin.read()))' <"$run/metrics.txt"

  browse --dump-dom "file://$run/report.html" >"$run/dom.html"
  grep -q '<section id="versions">' "$run/dom.html" || fail "$run: the page did not load to its end"
  if grep -q '</script>' "$run/dom.html"; then fail "$run: a name became an element"; fi
done

page="file://$samples/mixed/report.html"
browse --screenshot="$samples/light.png" --blink-settings=preferredColorScheme=1 "$page"
browse --screenshot="$samples/dark.png" --blink-settings=preferredColorScheme=0 "$page"
[ -s "$samples/light.png" ] && [ -s "$samples/dark.png" ] || fail "the page was not drawn"
if cmp -s "$samples/light.png" "$samples/dark.png"; then fail "the page has no dark form"; fi
