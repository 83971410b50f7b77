"""Clusters that admit only their owner. Importing this imports `distributed`.

Dask runs the code of whoever reaches its ports, and every user of a machine reaches 127.0.0.1.
So all of Dask's own connections need a key made for the cluster, the workers serve no HTTP
(see `worker`), and the scheduler serves it only to a browser that was given its token.
"""

import logging
import secrets
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from distributed import Scheduler, Security, SpecCluster
from distributed.utils import format_dashboard_link
from tornado.web import ErrorHandler, RequestHandler

logger = logging.getLogger("dskclust")

LOOPBACK = "127.0.0.1"
WORKER_PRELOAD = "dskclust._runtime.cluster.worker"


def owner_only(
    *, worker_extra_args: Sequence[str] = (), scheduler_options: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Arguments for a dask-jobqueue cluster that admits no one but you.

    Connections between the client, the scheduler and the workers use TLS, with a key made for
    this cluster. Workers serve no web pages. The dashboard listens on 127.0.0.1 and needs a
    token; its link is logged, at level INFO, to the logger "dskclust".

    Parameters
    ----------
    worker_extra_args, scheduler_options : optional
        As for the cluster. Give your own here, and they are joined with those that guard it.

    Examples
    --------
    >>> import dskclust as dc
    >>> from dask_jobqueue import SLURMCluster  # doctest: +SKIP
    >>> cluster = SLURMCluster(cores=8, memory="16GB", **dc.owner_only())  # doctest: +SKIP
    >>> dc.owner_only(worker_extra_args=["--lifetime", "55m"])["worker_extra_args"][:3]
    ['--lifetime', '55m', '--no-dashboard']
    """
    no_pages = ["--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
    return {
        "security": Security.temporary(),
        "scheduler_cls": PrivateScheduler,
        "scheduler_options": {"dashboard_address": f"{LOOPBACK}:0", **(scheduler_options or {})},
        "worker_extra_args": [*worker_extra_args, *no_pages, "--preload", WORKER_PRELOAD],
    }


class PrivateScheduler(Scheduler):
    """A scheduler whose every HTTP route asks for a token, from the moment that it listens."""

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        super().start_http_server(*args, **kwargs)
        port, token = self.http_server.port, secrets.token_urlsafe(24)
        _require_token(self.http_application, f"dskclust-{port}", token)
        if find_spec("bokeh"):
            logger.info("Dashboard: %s?token=%s", format_dashboard_link(LOOPBACK, port), token)
        else:
            logger.info("For Dask's dashboard, install bokeh (the extra 'dashboard').")

    async def close(self, *args: Any, **kwargs: Any) -> None:
        """Also delete the workers' key files, which dask-jobqueue keeps until it is collected."""
        for cluster in list(SpecCluster._instances):
            if getattr(cluster, "scheduler", None) is self:
                for name in ("_job_key", "_job_cert", "_job_ca_file"):
                    if temporary_file := getattr(cluster, name, None):
                        temporary_file.close()
        await super().close(*args, **kwargs)


def _require_token(application: Any, cookie: str, token: str) -> None:
    route = application.find_handler

    class Admit(RequestHandler):
        """Trade the token in a link for a cookie, which the page's own requests then carry."""

        def get(self) -> None:
            self.set_cookie(cookie, token, httponly=True, samesite="Lax")
            self.redirect("status")

    def find_handler(request: Any, **kwargs: Any) -> Any:
        held = request.cookies[cookie].value if cookie in request.cookies else ""
        if secrets.compare_digest(held.encode(), token.encode()):
            return route(request, **kwargs)
        if secrets.compare_digest(request.query.encode(), f"token={token}".encode()):
            return application.get_handler_delegate(request, Admit)
        return application.get_handler_delegate(request, ErrorHandler, {"status_code": 403})

    application.find_handler = find_handler
