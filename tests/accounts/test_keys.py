"""A key is shown once, stored hashed, and dead when revoked."""

import subprocess

import pytest
from django.db import connection

from accounts.models import ApiKey
from tests.support.browser import Visitor


@pytest.mark.end_to_end
def test_a_key_is_kept_nowhere_outlives_the_secret_key_and_dies_when_revoked(kaiwu, pages, settings, caplog):
    def call():
        return kaiwu.anonymous.get("/v1/credits", headers={"Authorization": f"Bearer {secret}"}).status_code

    def is_on_disk(text):
        # In another process, because closing SQLite's file here would drop this one's locks on it.
        return subprocess.run(["grep", "-rqF", text, settings.KAIWU_DATA_DIR]).returncode == 0

    caplog.set_level("DEBUG")
    visitor = Visitor.signed_in().make_key()
    secret, headers = visitor.secret, str(visitor.reply.headers)
    assert call() == 200
    assert is_on_disk(ApiKey.digest_of(secret)) == (connection.vendor == "sqlite")
    assert not is_on_disk(secret)
    assert secret not in caplog.text + visitor.open("/dashboard").reply.text + headers

    settings.SECRET_KEY = "rotated " * 8
    assert (visitor.is_signed_in, call()) == (False, 200)

    visitor.sign_in(visitor.user.email).revoke_key()
    assert call() == 401
