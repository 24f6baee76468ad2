"""A reader for worker processes that does as its page says."""

import os
import sys
import time
from pathlib import Path

from extraction.document import Document

HELD = []


def obey(body, _content_type, note, _view):
    if note:
        with Path(note).open("a") as started:
            print(os.getpid(), file=started)
    if body == b"raise":
        raise RecursionError
    if body == b"crash":
        os._exit(1)
    if body == b"imports":
        import extraction.reader  # noqa: F401
    elif body.startswith(b"allocate"):
        HELD.append(b"x" * int(body.split()[1]))
    else:
        time.sleep(float(body))
    return Document(str(os.getpid()), None, None, None, "", " ".join(sys.modules))
