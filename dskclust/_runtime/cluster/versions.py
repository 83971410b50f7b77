"""Refusing a cluster that lacks this version of dskclust.

A worker without it crashes silently on its first task, and the run would wait for ever. Workers
may join at any time, so each checks its own version as it starts, and logs an event if it differs.
"""

from typing import Any
from weakref import WeakKeyDictionary

from dskclust import __version__

_TOPIC = f"dskclust-{__version__}"
_earlier_events: WeakKeyDictionary[Any, tuple[Any, ...]] = WeakKeyDictionary()


def check_versions(client: Any) -> None:
    """Raise an `ImportError` for the scheduler, or any worker that has joined so far."""
    if client not in _earlier_events:
        installed, plugin = _probes(__version__, _TOPIC)
        if (version := client.run_on_scheduler(installed)) != __version__:
            raise _refusal("the scheduler", version)
        earlier = client.get_events(_TOPIC)
        client.register_plugin(plugin, name=_TOPIC)
        _earlier_events[client] = earlier
    for event in client.get_events(_TOPIC):
        if event not in _earlier_events[client]:
            # Once the cluster is mended, the same client may try again.
            del _earlier_events[client]
            address, version = event[1]
            raise _refusal(f"the worker at {address}", version)


def _probes(wanted: str, topic: str) -> tuple[Any, Any]:
    """These are nested, so that they are sent as code and not as names to import."""
    from distributed import WorkerPlugin

    def installed() -> str:
        try:
            return str(__import__("dskclust").__version__)
        except (ImportError, AttributeError):
            return "none"

    class Check(WorkerPlugin):
        async def setup(self, worker: Any) -> None:
            if installed() != wanted:
                await worker.scheduler.log_event(topic=topic, msg=(worker.address, installed()))

    return installed, Check()


def _refusal(process: str, version: str) -> ImportError:
    return ImportError(
        f"The scheduler and all workers need dskclust {__version__}, but {process} has {version}."
    )
