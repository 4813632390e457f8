"""Checks of the lists, which need no judge. Each file here is one."""

import pkgutil
from importlib import import_module

from ..list_check import ListCheck

LIST_CHECKS: dict[str, ListCheck] = {
    module.name: import_module(f"{__name__}.{module.name}").CHECK for module in pkgutil.iter_modules(__path__)
}
