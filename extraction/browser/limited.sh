#!/bin/sh
# Starts Chromium with 2 GB of data for each of its processes. Its own switches bound only the scripts' heap.
ulimit -d 2097152 2>/dev/null

# Drawing each context's unseen address bar would double the work of a simple page.
# Only the last --disable-features counts, so these are added to Playwright's.
unused=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,PreloadTopChromeWebUI
for switch; do
    shift
    case $switch in --disable-features=*) switch=$switch,$unused ;; esac
    set -- "$@" "$switch"
done
exec "$KAIWU_CHROMIUM" "$@"
