"""`/metrics`, for Prometheus. A label holds a route's pattern, since its path can name a patient."""

import time
from http import HTTPMethod

from prometheus_client import Counter, Histogram, make_asgi_app
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PATH = "/metrics"
OTHER = "other"

REQUESTS = Counter("lifeweave_requests", "Requests answered.", ["method", "route", "status"])
SECONDS = Histogram("lifeweave_request_seconds", "The time that an answer took.", ["route"])


class Measured:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._metrics = make_asgi_app()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start = time.perf_counter()

        async def send_counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The router leaves it there, unless the gate has refused the request.
                route = getattr(scope.get("route"), "path", OTHER)
                method = scope["method"] if scope["method"] in HTTPMethod.__members__ else OTHER
                REQUESTS.labels(method, route, message["status"]).inc()
                SECONDS.labels(route).observe(time.perf_counter() - start)
            await send(message)

        if scope["path"] == PATH:
            await self._metrics(scope, receive, send)
        else:
            await self._app(scope, receive, send_counted)
