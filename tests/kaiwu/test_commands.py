"""The real `kaiwu` program."""

import json
import platform
import re
import shlex
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from retrieval.models.catalog import RERANKER
from tests.support.engines import MockEngine, hit
from tests.support.models import MODELS_DIR
from tests.support.process import KaiwuProcess
from tests.support.server import Client, eventually

pytestmark = pytest.mark.end_to_end


def sql(server, statement):
    with closing(sqlite3.connect(server.data_dir / "kaiwu.sqlite3", timeout=20)) as database, database:
        return database.execute(statement).fetchall()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def threads_heaps(process):
    """glibc gives each 64 MiB of addresses, aligned, and opens only the part in use."""
    maps = process.memory_maps(grouped=False) if platform.libc_ver()[0] == "glibc" else []
    closed = [each.addr for each in maps if each.perms == "---p" and each.size > 2**24]
    return sum(int(addresses.partition("-")[2], 16) % 2**26 == 0 for addresses in closed)


def test_first_run_then_a_crash_in_mid_call(canary):
    with (
        MockEngine() as engine,
        KaiwuProcess(KAIWU_SEARXNG_URLS=engine.url(), HTTP_PROXY=canary.url()) as server,
    ):
        engine.results = [hit("https://example.com/", "台灣 AI 基本法")]
        curl = shlex.split(re.search(r"curl .*", server.output())[0])
        reply = json.loads(subprocess.run([*curl, "--noproxy", "*"], capture_output=True).stdout)
        assert (len(reply["results"]), reply["credits_remaining"], canary.connections) == (1, 999_999, 0)
        assert (server.data_dir / "secret_key").stat().st_mode & 0o077 == 0
        assert threads_heaps(server.processes()[0]) <= 2  # Though indexing the manual took many threads.

        engine.hang = True
        key = re.search(r"kw_\w{32}", server.output())[0]
        with Client(server.url, **{"X-API-Key": key}) as client, ThreadPoolExecutor() as threads:
            threads.submit(client.post, "/v1/search", json={"query": "never answered"})
            eventually(lambda: "never answered" in engine.queries)
            eventually(
                lambda: any("--until-stdin-closes" in child.cmdline() for child in server.processes()), 30
            )
            web, *children = server.processes()
            web.kill()
        eventually(lambda: all(map(is_gone, children)), 30)

        # The scheduled job, with no request to prompt it, expires the hold and begins the new month.
        (spent,) = sql(server, "SELECT total_spent FROM billing_account WHERE held > 0")
        sql(server, "UPDATE billing_openhold SET expires_at = '2020-01-01'")
        sql(server, "UPDATE billing_entry SET month = 202001")
        sql(server, "UPDATE billing_account SET month = 202001")
        server.start()
        renewed = (
            "SELECT total_spent FROM billing_account WHERE month > 202001 AND in_flight = 0 AND used = 0"
        )
        eventually(lambda: sql(server, renewed) == [spent], 60)
        assert server.output().count("Password") == 1
        assert server.command("ledger", "check").returncode == 0

        sql(server, "UPDATE billing_account SET granted = 5")
        broken = server.command("ledger", "check")
        assert (broken.returncode, "do not balance" in broken.stderr) == (1, True)


def test_createkey_works_on_an_empty_folder_and_two_workers_share_its_limit():
    server = KaiwuProcess("--workers", "2")
    with ThreadPoolExecutor() as threads:
        arguments = ["createkey", "--credits", "2,500", "--rate", "10"]
        made = list(
            threads.map(
                lambda email: server.command(*arguments, email), ["Dev@Example.com", "dev@example.com"]
            )
        )
    assert all(re.fullmatch(r"kw_\w{32}\n", run.stdout) for run in made), made
    with server, ThreadPoolExecutor(8) as threads:

        def extract(number):
            with Client(server.url, **{"X-API-Key": made[number % 2].stdout.strip()}) as client:
                assert client.get("/v1/credits").json()["monthly_credits"] == 2500
                return client.post("/v1/extract", json={"url": "file:///"}).status_code

        assert sorted(threads.map(extract, range(24))) == [200] * 10 + [429] * 14
        assert "Cannot listen" in server.command("serve", "--port", str(server.port)).stderr
        assert "KAIWU_PUBLIC_URL" in server.command("serve", "--host", "0.0.0.0").stderr
        assert "not an email address" in server.command("createkey", "nobody").stderr


@pytest.mark.parametrize(
    "settings",
    [
        {"KAIWU_ENGINES": "google"},
        {"KAIWU_ENGINES": "brave"},
        {"KAIWU_SEARXNG_URLS": "localhost:8080"},
        {"KAIWU_FETCH_ALLOW": "intranet"},
        {
            "KAIWU_FETCH_ALLOW": "127.0.0.1/32",
            "KAIWU_SIGNUP": "open",
            "KAIWU_PUBLIC_URL": "https://kaiwu.example",
        },
    ],
)
def test_a_wrong_setting_is_refused_by_name(settings):
    run = KaiwuProcess(**settings).command("ledger", "check")
    assert run.returncode == 1
    assert run.stderr.startswith(f"kaiwu: {next(iter(settings))}")


def test_settings_are_read_from_a_dotenv_file_as_windows_saves_it():
    server = KaiwuProcess()
    (server.folder / ".env").write_bytes('\ufeffKAIWU_SIGNUP = "Invite"  # 邀請\r\n'.encode())
    shown = server.command(
        "shell", "-v0", "-c", "from django.conf import settings; print(settings.KAIWU_SIGNUP)"
    )
    assert shown.stdout == "invite\n"


def test_the_server_answers_while_its_models_cannot_be_had_and_uses_them_once_they_appear(
    site, local_models, tmp_path
):
    models = {"KAIWU_LOCAL_MODELS": "true", "KAIWU_MODELS_DIR": str(tmp_path), "HF_ENDPOINT": site.url()}
    with MockEngine() as engine, KaiwuProcess(KAIWU_SEARXNG_URLS=engine.url(), **models).migrated() as server:
        engine.results = [hit("https://example.com/", "tea")]
        with Client(server.url, **{"X-API-Key": re.search(r"kw_\w{32}", server.output())[0]}) as client:
            before = client.post("/v1/search", json={"query": "tea"}).json()
            eventually(lambda: "HF_ENDPOINT" in server.output(), 60)
            RERANKER.folder_in(tmp_path).symlink_to(RERANKER.folder_in(MODELS_DIR))
            after = client.post("/v1/search", json={"query": "tea"}).json()
        assert (before["usage"]["credits"], "notices" in before, after["usage"]["credits"]) == (0.5, True, 1)
        assert site.requests
        assert "Traceback" not in server.output()
