import pytest

from tests.support.postgres import Postgres, needs_postgres
from tests.support.process import KaiwuProcess

PREFIX = """
from core.commands import migrate
from indexing.opensearch import prefix
migrate()
print(prefix())
"""


@pytest.mark.distributed
@needs_postgres
def test_databases_made_alike_on_two_new_servers_do_not_share_indexes():
    """As when one dump is loaded into each: every object then has the same number on both."""
    prefixes = set()
    for _ in range(2):
        with Postgres() as server:
            run = KaiwuProcess(KAIWU_DATABASE_URL=server.new_database()).command("shell", "-v0", "-c", PREFIX)
        assert run.returncode == 0, run.stderr
        prefixes.add(run.stdout)
    assert len(prefixes) == 2
