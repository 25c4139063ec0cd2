"""A patient's side of the channel."""

import uuid
from typing import Self

import httpx
from msgspec import Struct

from graphcore.errors import InputError, ServiceError

WAIT_SECONDS = 90


class Answer(Struct, frozen=True):
    text: str
    failed: bool
    """The agent reports a failure: the same message can be sent again under the same id."""


class ChatClient:
    def __init__(self, webhook_url: str, token: str) -> None:
        self._url = webhook_url
        # A proxy named in the environment must not see the conversation.
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"}, timeout=WAIT_SECONDS, trust_env=False
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def say(self, text: str, message_id: str | None = None) -> Answer:
        message = {"message": text, "message_id": message_id or uuid.uuid4().hex}
        try:
            response = self._http.post(self._url, json=message)
        except UnicodeEncodeError:
            raise InputError("The message is not valid Unicode; check the terminal's encoding.") from None
        except httpx.TransportError as error:
            raise ServiceError(f"Rasa does not answer at {self._url}; is it still running?") from error
        if response.is_success:
            parts = response.json()
            said = "\n\n".join(part["text"] for part in parts if "text" in part)
            return Answer(said, any(part.get("failure") for part in parts))
        if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            raise InputError("The message is too long; send it in parts.")
        if response.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise InputError(response.json()["error"])
        raise ServiceError(f"Rasa answered with status {response.status_code}; see the server's log.")
