"""A client of Rasa's chat channel, used by the chat page, `lifeweave chat` and `lifeweave demo`."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import httpx
from msgspec import Struct

from graphcore.actions import workers
from graphcore.actions.admission import RefusedError
from graphcore.actions.conversations import Conversations
from graphcore.actions.failures import log_failure
from graphcore.actions.fallback import Fate
from graphcore.errors import InputError, ServiceError, StoreError
from graphcore.model.clinic import digest_of

CHANNEL = "/webhooks/lifeweave/"
# The channel answers within 45 seconds.
WAIT = httpx.Timeout(50, connect=5)
PAST_A_LIMIT = (httpx.codes.REQUEST_ENTITY_TOO_LARGE, httpx.codes.TOO_MANY_REQUESTS)
NOT_TAKEN = (httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)

# Making an SSL context reads every certificate, which takes longer than a turn.
_tls = cache(httpx.create_ssl_context)


class ChatReply(Struct, frozen=True):
    """The agent's reply to one message."""

    text: str
    failed: bool
    """The message may not be stored: it can be sent again under the same id."""
    pending: bool = False
    """The deletion that the message confirmed is still running: send it again under the same id."""
    unscreened: bool = False
    """The channel got no reply and sent its own failure text, so the message may not have been screened."""


def webhook_of(rasa_url: str) -> str:
    """The address at which the Rasa at `rasa_url` takes messages."""
    return f"{rasa_url.rstrip('/')}{CHANNEL}webhook"


class ChatClient:
    """Sends one patient's messages to the channel, with their link's token."""

    def __init__(self, webhook_url: str, token: str) -> None:
        self._url = webhook_url
        self._http = httpx.Client(**_options(token))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def say(self, text: str, message_id: str | None = None) -> ChatReply:
        with _reaching(self._url):
            return _answer(self._http.post(self._url, json=_body(text, message_id)))


async def relay(
    conversations: Conversations, webhook_url: str | None, token: str, text: str, message_id: str
) -> ChatReply:
    """Pass a message on to the channel. With Rasa down or off, the patient is answered all the same."""
    try:
        if webhook_url is None:
            raise ServiceError("The agent is off.")
        async with httpx.AsyncClient(**_options(token)) as http:
            with _reaching(webhook_url):
                answer = _answer(await http.post(webhook_url, json=_body(text, message_id)))
        if not answer.unscreened:
            return answer
        raise ServiceError("The channel got no reply from the bot; see Rasa's log.")
    except ServiceError as error:
        log_failure("Passing a message to Rasa", error)
        failure: Exception = error
    never_sent = webhook_url is None or isinstance(failure.__cause__, httpx.ConnectError)
    fate: Fate = "unsaved" if never_sent else "maybe_unsaved"
    try:
        # If the store answers, this refuses a bad link, and learns the patient's language and numbers.
        await workers.within(workers.LOOK_UP_SECONDS, lambda: conversations.admit(token, message_id, text))
    except RefusedError as refusal:
        if refusal.reason in ("unknown", "no_consent"):
            raise
    except (StoreError, TimeoutError):
        pass
    return ChatReply((await conversations.fallback.answer(digest_of(token), text, failure, fate)).text, True)


def _options(token: str) -> dict[str, Any]:
    """The HTTP client's options. A token that cannot go in a header is refused as an unknown link."""
    if not (token and token.isascii() and token.isprintable()):
        raise RefusedError("unknown")
    # A proxy named in the environment must not see the conversation.
    headers = {"Authorization": f"Bearer {token}"}
    return {"headers": headers, "timeout": WAIT, "trust_env": False, "verify": _tls()}


def _body(text: str, message_id: str | None) -> dict[str, str]:
    return {"message": text, "message_id": message_id or uuid.uuid4().hex}


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    """Turn the HTTP client's exceptions into errors that say what to check."""
    try:
        yield
    except UnicodeEncodeError:
        raise InputError("The message is not valid Unicode; check the terminal's encoding.") from None
    except httpx.TransportError as error:
        raise ServiceError(f"Rasa does not answer at {url}; is it still running?") from error


def _answer(response: httpx.Response) -> ChatReply:
    """Read the channel's response. Raises `InputError` for a refusal and `ServiceError` for a failure."""
    # A proxy in front of Rasa answers in its own way.
    if response.headers.get("Content-Type") == "application/json":
        content = response.json()
        if response.is_success:
            said = "\n\n".join(part["text"] for part in content if "text" in part)
            marks = {mark for part in content for mark, value in part.items() if value is True}
            return ChatReply(said, "failure" in marks, "pending" in marks, "unscreened" in marks)
        if response.status_code in PAST_A_LIMIT:
            return ChatReply(content["error"], True)
        if response.status_code in NOT_TAKEN:
            raise InputError(content["error"])
    raise ServiceError(f"Rasa answered with status {response.status_code}; see the server's log.")
