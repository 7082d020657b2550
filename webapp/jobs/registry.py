"""Step kinds, by name. An app's `steps` module registers its own, and any app can queue them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.utils.module_loading import autodiscover_modules

from webapp.accounts.models import User
from webapp.jobs.models import Queue

Handler = Callable[..., None]


@dataclass(frozen=True)
class StepKind:
    handler: Handler
    activity: str


@dataclass(frozen=True)
class Planned:
    """A step to add to a job."""

    kind: str
    queue: Queue
    arguments: dict[str, Any] = field(default_factory=dict)
    weight: float = 0.0


_kinds: dict[str, StepKind] = {}
_warm_ups: list[tuple[set[Queue], bool, Callable[[], None]]] = []
_chores: dict[Callable[[], None], float] = {}
_hiders: list[Callable[[User], Any]] = []


def step(kind: str, *, activity: str) -> Callable[[Handler], Handler]:
    """The handler is called with the attempt and then the step's arguments."""

    def register(handler: Handler) -> Handler:
        _kinds[kind] = StepKind(handler, activity)
        return handler

    return register


def warm_up(*queues: Queue, on_demand: bool = False) -> Callable[[Callable[[], None]], None]:
    """Runs when a worker for one of these queues starts, or once it is told to get ready."""
    return lambda prepare: _warm_ups.append((set(queues), on_demand, prepare))


def chore(tidy: Callable[[], None], every_seconds: float = 3600) -> Callable[[], None]:
    _chores[tidy] = every_seconds
    return tidy


def hides_subjects(hider: Callable[[User], Any]) -> None:
    """`hider` gives a query for the subjects whose jobs a user may not see."""
    _hiders.append(hider)


def hidden_subjects(user: User) -> list[Any]:
    return [hider(user) for hider in _hiders]


def find(kind: str) -> StepKind:
    _discover()
    return _kinds[kind]


def warm_ups_for(queues: list[Queue], *, on_demand: bool = False) -> list[Callable[[], None]]:
    _discover()
    return [prepare for on, when, prepare in _warm_ups if on & set(queues) and when == on_demand]


def chores() -> dict[Callable[[], None], float]:
    _discover()
    return _chores


@cache
def _discover() -> None:
    autodiscover_modules("steps")
