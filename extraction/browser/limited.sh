#!/bin/sh
# Starts Chromium with 2 GB of data for each of its processes. Its own switches bound only the scripts' heap.
ulimit -d 2097152 2>/dev/null
exec "$KAIWU_CHROMIUM" "$@"
