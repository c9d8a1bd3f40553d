"""Settings. All that an operator changes comes from the environment; docs/running.md lists it."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from annotation_site.home import data_folder, secret_key

TRIGPOINT_HOME = data_folder()
SECRET_KEY = secret_key(TRIGPOINT_HOME)
DEBUG = False
# Arrow's own allocator keeps what it has freed, which adds 100 MB to a large export.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

# The address that people use. An https one turns on production mode.
TRIGPOINT_URL = os.environ.get("TRIGPOINT_URL", "").rstrip("/")
_site = urlsplit(TRIGPOINT_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [_site.hostname])]
ALLOWED_HOSTS += os.environ.get("TRIGPOINT_HOSTS", "").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"] if TRIGPOINT_URL else []
BEHIND_PROXY = _site.scheme == "https"
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": TRIGPOINT_HOME / "trigpoint.sqlite3"}
if _url := os.environ.get("DATABASE_URL"):
    _database = dict(dj_database_url.parse(_url))
if "sqlite" in _database["ENGINE"]:
    _database["OPTIONS"] = {
        # A DEFERRED transaction that starts to write fails at once if another has; an IMMEDIATE one waits its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864",
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "annotation_site",
    "labeling",
    "analysis",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "annotation_site.server.middleware.Compress",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "annotation_site.server.middleware.guard",
    "annotation_site.server.language.RatersLanguage",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "annotation_site.server.limits.Limits",
    "annotation_site.server.downloads.Downloads",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation_site.server.middleware.ExplainErrors",
    "annotation_site.server.sent_twice.SentTwice",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "annotation_site.urls"
WSGI_APPLICATION = "annotation_site.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "annotation_site.navigation.study_context",
                "annotation_site.navigation.language_context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "labeling.templatetags.display",
            ],
        },
    }
]
FORM_RENDERER = "annotation_site.forms.Renderer"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so there is nothing to collect
# Raters' pages alone are translated. See `server/language.py`.
LANGUAGE_CODE = "en"
LANGUAGES = [
    ("en", "English"),
    ("es", "Español"),
    ("fr", "Français"),
    ("pt-br", "Português"),
    ("ar", "العربية"),
    ("hi", "हिन्दी"),
    ("zh-hans", "简体中文"),
]
LOCALE_PATHS = [Path(__file__).parent / "locale"]
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "annotation_site.formats"

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
CSRF_FAILURE_VIEW = "annotation_site.views.csrf_failure"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "annotation_site.server.sessions.ModelBackend"]
SESSION_ENGINE = "annotation_site.server.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_CLIENT_IP_CALLABLE = "annotation_site.server.middleware.client_address"
AXES_LOCKOUT_CALLABLE = "annotation_site.views.locked_out"
# Requests a minute that each web process answers for one account or token. An address with neither gets a tenth.
TRIGPOINT_RATE_LIMIT = int(os.environ.get("TRIGPOINT_RATE_LIMIT") or 12_000)
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "labeling.api.tokens.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "annotation_site.api.schema.Schema",
    "EXCEPTION_HANDLER": "labeling.api.errors.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Trigpoint",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1(/studies/{slug})?",
    "COMPONENT_SPLIT_REQUEST": True,
}

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL") or "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.05} if CELERY_BROKER_URL.startswith("memory:") else {}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = CELERY_WORKER_HIJACK_ROOT_LOGGER = CELERY_WORKER_REDIRECT_STDOUTS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A 4xx line would put invitation links in the log.
    "loggers": {"django": {"level": "ERROR"}, "axes": {"level": "ERROR"}},
}
