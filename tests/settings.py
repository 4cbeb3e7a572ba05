"""The product's settings, kept away from any real installation."""

import atexit
import os
import shutil
import tempfile

os.environ["SURGWEB_DATA"] = tempfile.mkdtemp(prefix="surgweb-tests-")
atexit.register(shutil.rmtree, os.environ["SURGWEB_DATA"], ignore_errors=True)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright leaves an event loop on this thread
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)

from surgweb.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# A file, since the live server's threads cannot share a database in memory safely.
DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "tests.sqlite3"}  # noqa: F405
