"""Builds the FastAPI application from its routers."""

from collections.abc import Callable

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from graphcore.actions.conversations import Conversations
from graphcore.web import rest, rest_notes, rest_stories
from graphcore.web.action_endpoint import action_routes
from graphcore.web.errors import failure_response
from graphcore.web.forms import time_zones
from graphcore.web.gate import Gate
from graphcore.web.monitoring import health_routes
from graphcore.web.pages import ROUTERS
from graphcore.web.site import Site
from graphcore.web.templating import STATIC, prepare_templates

API_ROUTERS = (rest.routes, rest_stories.routes, rest_notes.routes)
ROUTES = [one for router in (*API_ROUTERS, *ROUTERS) for one in router.routes if isinstance(one, APIRoute)]
"""The routes of the REST API and the pages."""


def create_app(
    conversations: Conversations,
    agent_answers: Callable[[], bool] | None = None,
    *,
    chat_url: str | None = None,
    public_url: str | None = None,
) -> FastAPI:
    """Build the application. `agent_answers` checks that Rasa is up, and `chat_url` is its channel.

    Without both, the chat is switched off. `public_url` is the address of a TLS proxy in front.
    """
    # FastAPI's documentation pages would load scripts from another host.
    app = FastAPI(title="Lifeweave", openapi_url=None, redirect_slashes=False)
    app.state.site = Site(conversations, chat_url, public_url)
    app.add_middleware(Gate, site=app.state.site, routes=ROUTES)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, failure_response)

    checks = {"store": conversations.store_answers} | ({"agent": agent_answers} if agent_answers else {})
    app.include_router(action_routes(conversations))
    app.include_router(health_routes(checks))
    app.state.api_routes = [route for router in API_ROUTERS for route in router.routes]
    for router in (*API_ROUTERS, *ROUTERS):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC, packages=[("graphcore.exporters", "static")]))
    # Both are cached now, so that the first visitor does not wait for them.
    prepare_templates()
    time_zones()
    return app
