"""The real settings, cut off from the developer's own data, services and model."""

import atexit
import os
import shutil
import tempfile

_DATA_DIR = tempfile.mkdtemp(prefix="holdgate-tests-")
atexit.register(shutil.rmtree, _DATA_DIR, ignore_errors=True)

# Empty rather than unset, so that a .env file cannot fill them in.
OWN_VARIABLES = [
    "DATABASE_URL",
    "REDIS_URL",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "HOLDGATE_LOG_FORMAT",
    "HOLDGATE_LOG_LEVEL",
    "HOLDGATE_METRICS_TOKEN",
    "HOLDGATE_MODEL",
    "HOLDGATE_EVALUATOR_MODEL",
    "HOLDGATE_MODEL_WINDOW",
    "HOLDGATE_MODEL_TIMEOUT",
    "HOLDGATE_LEASE_SECONDS",
    "HOLDGATE_DATABASE_CONNECTIONS",
    "HOLDGATE_SANDBOX_PATHS",
    "HOLDGATE_SECRET_KEY",
    "HOLDGATE_URL",
    "HOLDGATE_SMTP_URL",
    "HOLDGATE_MAIL_FROM",
    "HOLDGATE_WEBHOOK_PRIVATE_HOSTS",
    *(f"HOLDGATE_OIDC_{name}" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "LABEL")),
    *(f"HOLDGATE_MAX_{name}_BYTES" for name in ("REQUEST", "EVIDENCE", "SOCKET_MESSAGE")),
    "HOLDGATE_MAX_EVIDENCE_PIECES",
    "HOLDGATE_SIGN_IN_ATTEMPTS",
    "HOLDGATE_TRUSTED_PROXIES",
    "HOLDGATE_HSTS_SECONDS",
]
os.environ.update(dict.fromkeys(OWN_VARIABLES, ""), HOLDGATE_DATA_DIR=_DATA_DIR)
os.environ["DATABASE_URL"] = os.environ.get("HOLDGATE_TEST_DATABASE_URL", "")
# Tests and benchmarks poll far faster than a client would. The servers that they start inherit this.
os.environ["HOLDGATE_TOKEN_REQUESTS_PER_MINUTE"] = "0"

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, INSTALLED_APPS, OIDC_APPS  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # The worker's threads cannot share an in-memory database.
    DATABASES["default"]["TEST"] = {"NAME": f"{_DATA_DIR}/test.sqlite3"}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INSTALLED_APPS += OIDC_APPS  # So that a test can set a provider.
