import asyncio
import os
import signal
import subprocess
import sys

import psutil
import pytest

from extraction.failures import PageFailure
from extraction.pool import Pool
from extraction.worker import MAX_BYTES, RETIRING_BYTES
from tests.extraction.reading import abandon, until

READER = "tests.extraction.readers:obey"


@pytest.fixture
def pool(resources):
    pool = Pool(READER, size=2)
    yield pool
    pool.close()


@pytest.fixture
def note(tmp_path):
    """Where workers write their process ids as they start on a page."""
    (tmp_path / "started").touch()
    return tmp_path / "started"


def start(pool, order, note="", organisation=1):
    return asyncio.create_task(
        pool.read(order.encode(), "text/plain", str(note), organisation_id=organisation)
    )


async def busy_workers(note, count):
    await until(lambda: len(note.read_text().split()) >= count)
    return [int(pid) for pid in note.read_text().split()]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_batch_uses_every_worker_and_no_more(pool):
    pool.warm()
    documents = await asyncio.gather(*(start(pool, "0.01") for _ in range(10)))
    assert len({document.title for document in documents}) == 2


async def test_one_tenants_stuck_pages_do_not_hold_up_another(pool, note):
    stuck = [start(pool, "60", note) for _ in range(6)]
    workers = await busy_workers(note, 2)
    other = await asyncio.wait_for(start(pool, "0", organisation=2), 10)
    assert int(other.title) not in workers
    assert not any(task.done() for task in stuck)
    await abandon(stuck)


async def test_a_stuck_page_is_killed_at_the_limit(resources):
    pool = Pool(READER, size=1, seconds=0.2)
    stuck, next_page = await asyncio.gather(start(pool, "60"), start(pool, "0"), return_exceptions=True)
    pool.close()
    assert stuck.code == "too_complex"
    assert next_page.title


async def test_an_abandoned_page_is_killed_if_it_is_stuck(pool, note, monkeypatch):
    monkeypatch.setattr("extraction.pool.GRACE_SECONDS", 0.05)
    stuck = start(pool, "60", note)
    [worker] = await busy_workers(note, 1)
    await abandon([stuck])
    await asyncio.wait_for(until(lambda: has_ended(worker)), 5)


async def test_an_abandoned_page_that_finishes_costs_no_worker(pool, note):
    page = start(pool, "0.1", note)
    [worker] = await busy_workers(note, 1)
    await abandon([page])
    documents = await asyncio.gather(*(start(pool, "0.2") for _ in range(3)))
    assert str(worker) in {document.title for document in documents}


async def test_a_killed_worker_fails_no_page(pool, note):
    pages = [start(pool, "0.4", note) for _ in range(2)]
    victim, _ = await busy_workers(note, 2)
    os.kill(victim, signal.SIGKILL)
    survivors = [int(document.title) for document in await asyncio.gather(*pages)]
    assert victim not in survivors
    for idle in survivors:
        os.kill(idle, signal.SIGKILL)
    await until(lambda: all(map(has_ended, survivors)))
    assert int((await start(pool, "0")).title) not in survivors


@pytest.mark.parametrize("order", ["raise", "crash"])
async def test_a_page_that_breaks_the_parser_fails_alone(pool, order):
    bad, good = start(pool, order), start(pool, "0.1")
    with pytest.raises(PageFailure, match="unreadable"):
        await bad
    assert (await good).title


async def test_a_page_that_wants_too_much_memory_fails_alone(pool):
    with pytest.raises(PageFailure, match="too_complex"):
        await start(pool, f"allocate {MAX_BYTES}")
    assert (await start(pool, "0")).title


async def test_a_worker_that_has_grown_large_is_replaced(pool):
    modest = await start(pool, "allocate 1000")
    grown = await start(pool, f"allocate {RETIRING_BYTES + 2**26}")
    assert modest.title == grown.title != (await start(pool, "0")).title
    assert has_ended(int(grown.title))


async def test_workers_import_no_django(pool):
    modules = (await start(pool, "imports")).text.split()
    assert "selectolax" in modules
    assert "django" not in modules


def test_the_web_process_imports_no_parser():
    parsers = {"trafilatura", "pypdfium2", "onnxruntime", "extraction.content"}
    code = f"import sys, kaiwu.serving; print(*{parsers} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


async def test_a_busy_worker_dies_with_its_parent(note):
    read = f"Pool({READER!r}).read(b'60', 'text/plain', {str(note)!r}, organisation_id=1)"
    code = f"import asyncio; from extraction.pool import Pool; asyncio.run({read})"
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", code)
    try:
        [worker] = await busy_workers(note, 1)
    finally:
        parent.kill()
        await parent.wait()
    await asyncio.wait_for(until(lambda: has_ended(worker)), 5)
