"""Checks what users type: the addresses of destinations, and the names of follows and cursors."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from mavenscan.errors import BadInput
from mavenscan.text import printable

MAX_LENGTH = 2000

_NAME = re.compile(r"\w[\w.-]{0,99}")
_BROKER = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", re.ASCII)
_TOPIC = re.compile(r"(?!\.\.?$)[a-zA-Z0-9._-]{1,249}")


class KafkaAddress(NamedTuple):
    # HOST:PORT, or several with commas between.
    brokers: str
    topic: str

    def __str__(self) -> str:
        return f"{self.brokers}/{self.topic}"


def checked_name(text: str, what: str) -> str:
    if not _NAME.fullmatch(name := text.strip()):
        raise BadInput(
            f"{printable(text, 60)!r} cannot be the name of a {what}: use up to 100 letters, "
            "digits, dots, underscores and hyphens."
        )
    return name


def webhook_url(text: str) -> str:
    text = text.strip()
    try:
        url = urlsplit(text)
        is_url = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        is_url = False
    if is_url and url.username is not None:
        raise BadInput(
            "--webhook: the URL holds a user name or password, and the database keeps no secret. "
            "Set MAVENSCAN_WEBHOOK_SECRET, and let the receiver check the signature."
        )
    if not is_url or len(text) > MAX_LENGTH or not text.isprintable() or " " in text:
        raise BadInput(
            f"--webhook: {printable(text, 80)!r} is not a URL like https://example.org/hook"
        )
    return text


def kafka_address(text: str) -> KafkaAddress:
    hosts, _, topic = text.strip().removeprefix("kafka://").partition("/")
    brokers = [broker.strip() for broker in hosts.split(",")]
    found = map(_BROKER.fullmatch, brokers)
    if len(text) > MAX_LENGTH or not all(each and 0 < int(each[1]) < 65536 for each in found):
        raise BadInput("--kafka: write it as HOST:PORT/TOPIC, such as localhost:9092/releases")
    if not _TOPIC.fullmatch(topic):
        raise BadInput(
            "--kafka: HOST:PORT/TOPIC needs a topic of up to 249 letters, digits, dots, "
            "underscores and hyphens"
        )
    return KafkaAddress(",".join(brokers), topic)
