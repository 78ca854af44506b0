"""The settings of the Kafka producer: ours, and librdkafka's own from MAVENSCAN_KAFKA_CONFIG."""

from importlib.util import find_spec
from pathlib import Path

from mavenscan.errors import BadInput, MissingExtra

MAX_BYTES = 10**6

_DEFAULTS = {
    "client.id": "mavenscan",
    # Java's producer puts a key into the same partition.
    "partitioner": "murmur2_random",
    # Errors reach `status` and the crawl's log. librdkafka would repeat them on standard error.
    "log_level": "0",
}
# The order of events rests on these, so the user's file cannot change them.
_FIXED = {
    "enable.idempotence": "true",
    "enable.gapless.guarantee": "true",
    # A message that timed out by itself could be overtaken by a later one. The sender gives up
    # on all of them together instead.
    "message.timeout.ms": "0",
}
# Other names for settings that are ours. A file that is shared with other tools often has them.
_ALIASES = ("metadata.broker.list", "delivery.timeout.ms")


def producer_settings(brokers: str, file: Path | None) -> dict[str, str]:
    if not find_spec("confluent_kafka"):
        raise MissingExtra("kafka", "confluent-kafka")
    own = _read(file) if file else {}
    return {**_DEFAULTS, **own, **_FIXED, "bootstrap.servers": brokers}


def _read(file: Path) -> dict[str, str]:
    """One `name=value` a line, as `kcat -F` reads it."""
    settings = {}
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(f"MAVENSCAN_KAFKA_CONFIG: {file} is larger than the limit of 1 MB")
        lines = data.decode("utf-8-sig").splitlines()
    except OSError as error:
        raise BadInput(f"MAVENSCAN_KAFKA_CONFIG: {file} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"MAVENSCAN_KAFKA_CONFIG: {file} is not UTF-8: save it as UTF-8") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        name, is_pair, value = line.partition("=")
        if line and not line.startswith("#"):
            if not is_pair:
                # The line itself is not shown: it may be a password.
                raise BadInput(f"MAVENSCAN_KAFKA_CONFIG: line {number} of {file} is not name=value")
            settings[name.strip()] = value.strip()
    return {name: value for name, value in settings.items() if name not in _ALIASES}
