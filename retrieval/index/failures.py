class IndexUnavailable(Exception):
    """The index's server failed. The message is for the operator, and holds no password and no query."""


class TooManyClauses(Exception):
    """The query has more clauses than the index's server allows."""
