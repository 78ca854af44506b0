"""Signs webhook calls as the Standard Webhooks specification says."""

import base64
import hmac
import os
from collections.abc import Sequence

from mavenscan.errors import BadInput

VARIABLE = "MAVENSCAN_WEBHOOK_SECRET"
UNSIGNED = f"{VARIABLE} is not set, so webhook calls are unsigned and anyone could imitate them."


def is_set() -> bool:
    return bool(os.environ.get(VARIABLE, "").strip())


def keys_from_environment() -> list[bytes]:
    """The signing keys. There are two, with a space between, while one replaces another."""
    try:
        keys = [_decode(secret) for secret in os.environ.get(VARIABLE, "").split()]
    except ValueError:
        keys = [b""]
    if not all(keys):
        raise BadInput(
            f"{VARIABLE} is not whsec_ followed by base64. "
            "To make one: echo whsec_$(openssl rand -base64 32)"
        )
    return keys


def headers(keys: Sequence[bytes], event_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    """The `webhook-*` headers of one call. Without keys, there is no signature among them."""
    signed = f"{event_id}.{timestamp}.".encode() + body
    digests = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys)
    signatures = " ".join(f"v1,{digest}" for digest in digests)
    plain = {"webhook-id": event_id, "webhook-timestamp": str(timestamp)}
    return {**plain, "webhook-signature": signatures} if keys else plain


def _decode(secret: str) -> bytes:
    text = secret.removeprefix("whsec_").rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
