"""Tells a clinic's own system of a new flag. It gets ids, and never the words or the kind of risk."""

import logging
import threading
import time

from graphcore.model.truth import Flag
from graphcore.safety.settings import SafetySettings

log = logging.getLogger(__name__)


def announce(patient_id: str, flag: Flag, settings: SafetySettings) -> threading.Thread | None:
    """Send a stored flag's ids to the webhook, in a thread that only the process's exit waits for."""
    if settings.webhook is None:
        return None
    body = {"patient_id": patient_id, "flag_id": flag.id, "turn_id": flag.turn_id, "past": flag.past}
    sender = threading.Thread(target=_send, args=(settings.webhook, body, settings), daemon=False)
    sender.start()
    return sender


def _send(url: str, body: dict[str, object], settings: SafetySettings) -> None:
    # Slow to import, and most clinics set no webhook.
    import requests

    for pause in (0.0, *settings.webhook_pauses):
        time.sleep(pause)
        try:
            answer = requests.post(url, json=body, timeout=settings.webhook_timeout, allow_redirects=False)
        except requests.RequestException as error:
            # The error's text holds the address, which may hold a secret.
            failure = type(error).__name__
        else:
            if answer.status_code // 100 == 2:
                return
            failure = f"status {answer.status_code}"
    log.error("Flag %r is stored, but the webhook did not take it: %s", body["flag_id"], failure)
