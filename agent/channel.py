"""Lifeweave's Rasa channel: POST /webhooks/lifeweave/webhook, with the patient's link token as bearer.

This file stands alone, so that it can be copied into any Rasa 3.6 project.
"""

import asyncio
import hashlib
import hmac
import json
import logging
import time
import uuid
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any
from weakref import WeakValueDictionary

import rasa
from rasa.core.agent import Agent
from rasa.core.channels.channel import CollectingOutputChannel, InputChannel, UserMessage
from rasa.shared.exceptions import RasaException
from sanic import Blueprint, response
from sanic.request import Request
from sanic.response import HTTPResponse

logger = logging.getLogger(__name__)

IDENTIFY_ACTION = "action_lifeweave_identify"
MIN_SECRET_CHARACTERS = 16
MAX_MESSAGE_CHARACTERS = 20_000
MAX_ID_CHARACTERS = 100
IDENTIFY_SECONDS = 15
TURN_SECONDS = 55  # Sanic gives up, with no reply, at 60.
SIGNATURE_SECONDS = 600
REMEMBERED_LINKS = 10_000

Handler = Callable[[UserMessage], Awaitable[Any]]


class RefusalError(Exception):
    """A request that is not taken. The message never quotes it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class LifeweaveChannel(InputChannel):
    def __init__(self, secret: str, failure_reply: str) -> None:
        self._secret = secret.encode()
        self._failure_reply = failure_reply
        # Each link's own reply, in the patient's language, is learnt while the action server is up.
        self._failure_replies: OrderedDict[str, str] = OrderedDict()
        # Rasa polls its own lock once a second; a second message waits here instead.
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @classmethod
    def name(cls) -> str:
        return "lifeweave"

    @classmethod
    def from_credentials(cls, credentials: dict[str, Any] | None) -> "LifeweaveChannel":
        given = credentials or {}
        secret, failure_reply = str(given.get("secret") or ""), given.get("failure_reply")
        if len(secret) < MIN_SECRET_CHARACTERS or "${" in secret or not failure_reply:
            raise RasaException(
                f"The lifeweave channel needs a `secret` of {MIN_SECRET_CHARACTERS} characters or more "
                "(a variable must not be quoted) and a `failure_reply` in the credentials file."
            )
        return cls(secret, failure_reply)

    def blueprint(self, on_new_message: Handler) -> Blueprint:
        async def health(request: Request) -> HTTPResponse:
            return response.json({"status": "ok"})

        async def receive(request: Request) -> HTTPResponse:
            try:
                token = _bearer_token(request)
                text, message_id = _message(request.body)
                # A patient who closes the page straight after sending is still heard.
                answer = self._answer(request.app.ctx.agent, on_new_message, token, text, message_id)
                return response.json(await asyncio.shield(answer))
            except RefusalError as refusal:
                return response.json({"error": str(refusal)}, status=refusal.status)

        routes = Blueprint("lifeweave_webhook")
        routes.add_route(health, "/", methods=["GET"])
        routes.add_route(receive, "/webhook", methods=["POST"])
        return routes

    async def _answer(
        self, agent: Agent, handle: Handler, token: str, text: str, message_id: str
    ) -> list[dict[str, Any]]:
        link = self._sign("link", token)
        output = _Collector()

        async def take_turn() -> None:
            async with self._queues.setdefault(link, asyncio.Lock()):
                patient = await asyncio.wait_for(self._identify(agent, token, link), IDENTIFY_SECONDS)
                await handle(await self._signed_message(agent, patient, text, message_id, output))

        try:
            await asyncio.wait_for(take_turn(), TURN_SECONDS)
        except RefusalError:
            raise
        except Exception as error:
            # The error's own message may quote the patient.
            logger.error("A turn could not be handled: %s.", type(error).__name__)
        return output.messages or [
            {"text": self._failure_replies.get(link, self._failure_reply), "failure": True}
        ]

    async def _identify(self, agent: Agent, token: str, link: str) -> str:
        """Ask the action server whose link this is. It is asked every time, so a revocation acts at once."""
        call = {
            "next_action": IDENTIFY_ACTION,
            "tracker": {"sender_id": link, "slots": {"token": token}},
            "domain": {},
            "version": rasa.__version__,
        }
        result = await agent.action_endpoint.request(json=call)
        found = result["responses"][0]["custom"]
        if found["status"] == "unknown":
            raise RefusalError(401, "This link is not valid. Ask the clinic for a new one.")
        if found["status"] == "no_consent":
            raise RefusalError(403, "The patient has not consented to the chat, or has withdrawn consent.")
        if found["status"] != "known":
            raise ConnectionError
        self._failure_replies[link] = found["failure_reply"]
        self._failure_replies.move_to_end(link)
        if len(self._failure_replies) > REMEMBERED_LINKS:
            self._failure_replies.popitem(last=False)
        return str(found["patient"])

    async def _signed_message(
        self, agent: Agent, patient: str, text: str, message_id: str, output: CollectingOutputChannel
    ) -> UserMessage:
        parse_data = None
        if text.startswith("/"):
            # Rasa would obey "/restart" or "/any_intent". A leading word makes them plain text to it.
            parse_data = {**await agent.parse_message(f"_ {text}"), "text": text, "entities": []}
        until = int(time.time()) + SIGNATURE_SECONDS
        signature = self._sign("turn", patient, str(until), message_id, text)
        return UserMessage(
            text,
            output,
            # Nobody can guess this, and so claim the conversation through another channel.
            sender_id=self._sign("sender", patient),
            parse_data=parse_data,
            input_channel=self.name(),
            message_id=message_id,
            metadata={"lifeweave": {"patient": patient, "until": until, "signature": signature}},
        )

    def _sign(self, *parts: str) -> str:
        return hmac.new(self._secret, json.dumps(parts).encode(), hashlib.sha256).hexdigest()


class _Collector(CollectingOutputChannel):
    """Marks the replies that report a failure, so that a client knows to send the message again."""

    async def send_response(self, recipient_id: str, message: dict[str, Any]) -> None:
        sent = len(self.messages)
        await super().send_response(recipient_id, message)
        for part in self.messages[sent:]:
            del part["recipient_id"]
            if message.get("lifeweave") == "failure":
                part["failure"] = True


def _bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip() or not token.isascii():
        raise RefusalError(401, "Send the patient's link token as `Authorization: Bearer TOKEN`.")
    return str(token.strip())


def _message(body: bytes) -> tuple[str, str]:
    """The text and its id. Nothing else is read: a client sets no sender, time or metadata."""
    try:
        fields = json.loads(body)
        # Half of an emoji, cut by a client, must not cost the whole message.
        text = fields["message"].encode(errors="replace").decode().strip()
        message_id = fields.get("message_id")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RefusalError(400, 'Send JSON of the form {"message": "…", "message_id": "…"}.') from None
    if not text:
        raise RefusalError(400, "The message is empty.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise RefusalError(
            413, f"A message has at most {MAX_MESSAGE_CHARACTERS:,} characters. Send it in parts."
        )
    if message_id is None:
        return text, uuid.uuid4().hex
    name = str(message_id).strip() if type(message_id) in (str, int) else ""
    if not (0 < len(name) <= MAX_ID_CHARACTERS and name.isprintable()):
        raise RefusalError(400, f"A message_id has 1 to {MAX_ID_CHARACTERS} printable characters.")
    return text, name
