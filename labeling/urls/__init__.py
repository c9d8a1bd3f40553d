"""Every module here lists the routes of one subject in `urlpatterns`."""

from importlib import import_module
from pkgutil import iter_modules

# Routes are tried in order, and those of rating are asked for most.
_names = sorted((module.name for module in iter_modules(__path__)), key=lambda name: name != "rating")
urlpatterns = [pattern for name in _names for pattern in import_module(f"{__name__}.{name}").urlpatterns]
