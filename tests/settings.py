"""The product's settings, cut off from any real installation and from every real engine."""

import atexit
import os
import shutil
import tempfile

_data_dir = tempfile.mkdtemp(prefix="kaiwu-test-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("KAIWU_")]:
    del os.environ[_name]
os.environ.update(
    KAIWU_ENV_FILE=os.devnull,
    KAIWU_DATA_DIR=_data_dir,
    KAIWU_ENGINES="none",
    KAIWU_LOCAL_MODELS="false",
    KAIWU_OCR="false",
    KAIWU_DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    KAIWU_OPENSEARCH_URL=os.environ.get("TEST_OPENSEARCH_URL", ""),
    KAIWU_VECTORS=os.environ.get("TEST_VECTORS", ""),
)

from kaiwu.settings import *  # noqa: E402, F403
from kaiwu.settings import INSTALLED_APPS  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or every test client and server would list the static files first.
INSTALLED_APPS += [f"allauth.socialaccount.providers.{name}" for name in ("github", "google")]
