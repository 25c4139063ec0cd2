"""Routes for a supervisor or a load balancer. They tell nothing of any patient."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter
from fastapi.responses import JSONResponse

Checks = Mapping[str, Callable[[], bool]]

CHECK_SECONDS = 4.0
THREADS_A_CHECK = 2


def health_routes(checks: Checks) -> APIRouter:
    routes = APIRouter()
    # Their own, so that a part that hangs holds up neither the pages nor the other checks.
    pools = {name: ThreadPoolExecutor(THREADS_A_CHECK, f"ready-{name}") for name in checks}

    async def answers(name: str) -> bool:
        try:
            return await asyncio.wait_for(
                asyncio.wrap_future(pools[name].submit(checks[name])), CHECK_SECONDS
            )
        except TimeoutError:
            return False

    @routes.get("/health")
    async def health() -> dict[str, str]:
        """The application is running."""
        return {"status": "ok"}

    @routes.get("/ready")
    async def ready() -> JSONResponse:
        """Each part answers; 503 if one does not."""
        parts = dict(zip(checks, await asyncio.gather(*map(answers, checks)), strict=True))
        return JSONResponse(parts, 200 if all(parts.values()) else 503)

    return routes
