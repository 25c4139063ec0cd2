"""Routes for a supervisor or a load balancer. They tell nothing of any patient."""

from collections.abc import Callable, Mapping

from fastapi import APIRouter
from fastapi.responses import JSONResponse

Checks = Mapping[str, Callable[[], bool]]


def health_routes(checks: Checks) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health")
    async def health() -> dict[str, str]:
        """The application is running."""
        return {"status": "ok"}

    @routes.get("/ready")
    def ready() -> JSONResponse:
        """Each part answers; 503 if one does not."""
        parts = {name: check() for name, check in checks.items()}
        return JSONResponse(parts, 200 if all(parts.values()) else 503)

    return routes
