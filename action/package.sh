#!/usr/bin/env bash
# package.sh BINARY FOLDER: writes the archive and the checksum that install.sh downloads.
source "$(dirname "$0")/common.sh"

binary=$1 folder=$2
archive=$(archive_name)
contents=$(mktemp -d)
trap 'rm -r "$contents"' EXIT
install "$binary" "$contents/plumbline"
cp "$plumbline_source/LICENSE" "$contents"
mkdir -p "$folder"
tar -czf "$folder/$archive" -C "$contents" plumbline LICENSE
(cd "$folder" && shasum -a 256 "$archive" >"$archive.sha256")
