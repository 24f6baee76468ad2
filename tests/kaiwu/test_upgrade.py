import pytest

from tests.kaiwu import released
from tests.kaiwu.released import team
from tests.support.process import KaiwuProcess

pytestmark = pytest.mark.end_to_end


@pytest.mark.parametrize("sample", [released, team], ids=["first", "team"])
def test_a_released_data_folder_opens_whole_with_its_index_as_it_is(sample):
    server = KaiwuProcess("--no-worker")
    sample.unpack_into(server.data_dir)
    with server:
        assert "Password" not in server.output()
        sample.assert_is_whole(server)


def test_a_released_backup_of_a_team_opens_whole():
    server = KaiwuProcess("--no-worker").migrated()
    restored = server.command("restore", str(team.BACKUP))
    assert restored.returncode == 0, restored.stderr
    with server:
        team.assert_is_whole(server)
