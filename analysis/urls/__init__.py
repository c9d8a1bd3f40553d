"""Every module here lists the routes of one subject in `urlpatterns`."""

from importlib import import_module
from pkgutil import iter_modules

urlpatterns = [
    pattern for module in iter_modules(__path__) for pattern in import_module(f"{__name__}.{module.name}").urlpatterns
]
