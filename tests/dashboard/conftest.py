from tests.support.browser import pages  # noqa: F401
