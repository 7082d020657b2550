import atexit
import os
import shutil
import tempfile

# Never the data folder or the services of whoever runs the tests.
os.environ["SIDELINE_HOME"] = tempfile.mkdtemp(prefix="sideline-tests-")
atexit.register(shutil.rmtree, os.environ["SIDELINE_HOME"], ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "SIDELINE_S3_BUCKET", "SIDELINE_URL"):
    os.environ.pop(name, None)
if url := os.environ.get("SIDELINE_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from webapp.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
