"""The web application."""

from collections.abc import Callable

from fastapi import FastAPI

from graphcore.actions.conversations import Conversations
from graphcore.web.action_endpoint import action_routes
from graphcore.web.health import health_routes


def create_app(conversations: Conversations, agent_answers: Callable[[], bool]) -> FastAPI:
    # FastAPI's documentation pages would load scripts from another host.
    app = FastAPI(title="Lifeweave", docs_url=None, redoc_url=None)
    app.include_router(action_routes(conversations))
    app.include_router(health_routes({"store": conversations.store_answers, "agent": agent_answers}))
    return app
