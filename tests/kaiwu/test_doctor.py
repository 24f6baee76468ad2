import io

import pytest
from django.core.management import CommandError, call_command

from retrieval.models.service import Service
from tests.support.process import KaiwuProcess, free_port


def diagnosis():
    output = io.StringIO()
    try:
        call_command("doctor", stdout=output)
    except CommandError as error:
        return output.getvalue(), str(error)
    return output.getvalue(), ""


def test_a_sound_installation_passes(database, engine):
    report, broken = diagnosis()
    assert (broken, "ok    database" in report, "engine searxng" in report) == ("", True, True)


def test_the_official_mcp_package_is_reported_as_a_clash(database, tmp_path, monkeypatch):
    (tmp_path / "mcp-2.0.dist-info").mkdir()
    (tmp_path / "mcp-2.0.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: mcp\nVersion: 2.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    report, broken = diagnosis()
    assert (broken, "environment of its own" in report) == ("To be mended: package.", True)


@pytest.mark.parametrize(
    ("setting", "part", "path", "reply"),
    [
        ("KAIWU_LLM", "language model", "/chat/completions", '{"choices": [{"message": {"content": "Hi"}}]}'),
        ("KAIWU_RERANK", "reranker", "", '{"results": [{"index": 0, "relevance_score": 0.5}]}'),
        ("KAIWU_EMBEDDING", "embedder", "", '{"data": [{"index": 0, "embedding": [1, 0]}]}'),
        ("KAIWU_MODERATION", "moderation", "", '{"results": [{"flagged": false}]}'),
    ],
)
def test_a_model_service_that_manages_only_the_smallest_call_is_broken(
    database, settings, site, setting, part, path, reply
):
    setattr(settings, setting, Service(site.url("/v1"), "model", ""))
    site.page(f"/v1{path}", reply, content_type="application/json")
    report, broken = diagnosis()
    assert (broken, f"Check {setting}" in report) == (f"To be mended: {part}.", True)


@pytest.mark.end_to_end
def test_parts_that_cannot_be_reached_are_each_named_with_their_setting_and_no_password(tmp_path):
    (tmp_path / "file").touch()
    nowhere = f"user:hunter2@127.0.0.1:{free_port()}"
    settings = {
        "KAIWU_DATABASE_URL": f"postgresql://{nowhere}/kaiwu",
        "KAIWU_REDIS_URL": f"redis://{nowhere}/0",
        "KAIWU_STORAGE": str(tmp_path / "file/folder"),
        "KAIWU_EMAIL_URL": f"smtp://{nowhere}",
    }
    run = KaiwuProcess(**settings).command("doctor")
    assert (run.returncode, run.stderr) == (
        1,
        "CommandError: To be mended: database, redis, stored files, mail.\n",
    )
    assert all(f"Check {setting}" in run.stdout for setting in settings)
    assert "hunter2" not in run.stdout
