"""Runs a command where only loopback exists: `python -m tests.extraction.browser.loopback pytest FOLDER`.

The suite's offline guard cannot see a child process, so this is what keeps Chromium from the network.
"""

import fcntl
import os
import socket
import struct
import sys

MARK = "TEST_LOOPBACK_ONLY"
UNSHARE = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

if __name__ == "__main__":
    if MARK not in os.environ:
        again = [sys.executable, "-m", __spec__.name, *sys.argv[1:]]
        os.execvpe("unshare", [*UNSHARE, *again], {**os.environ, MARK: "1"})
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    os.execv(sys.executable, [sys.executable, "-m", *sys.argv[1:]])
