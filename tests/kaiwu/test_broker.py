import pytest

from tests.support.process import WorkerProcess
from tests.support.server import eventually


@pytest.mark.end_to_end
def test_a_message_that_was_cut_short_does_not_end_the_worker():
    worker = WorkerProcess().migrated()
    (queue := worker.data_dir / "queue").mkdir(parents=True)
    (queue / "0_cut.celery.msg").write_text('{"body": ')
    with worker:
        eventually(lambda: not list(queue.glob("*.msg")), 30)
        assert worker.is_running
        assert "JSONDecodeError" not in worker.output()
