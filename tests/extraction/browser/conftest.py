import os

from tests.extraction.browser.loopback import MARK

collect_ignore = [] if MARK in os.environ else ["isolated"]
