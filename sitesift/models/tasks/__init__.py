"""The classifiers of single items, behind the interface in base.py.

A task is a module of this package that defines `TASK`. It is imported only when it is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sitesift.errors import SitesiftError
from sitesift.records import PAGE

if TYPE_CHECKING:
    from sitesift.models.tasks.base import Task

TEXT_TASKS = ("headline", "complaint")
IMAGE_TASKS = ("banner", "spam")
TASKS = (*TEXT_TASKS, *IMAGE_TASKS)
IN_SCANS = ("headline", "banner")


def task_named(name: str) -> Task[Any, Any]:
    if name not in TASKS:
        raise SitesiftError(f"there is no task {name!r}: the tasks are {', '.join((PAGE, *TASKS))}")
    task: Task[Any, Any] = import_module(f"{__name__}.{name}").TASK
    return task
