"""The timeouts and retry policy of each kind of activity."""

from datetime import timedelta

from temporalio.common import RetryPolicy
from temporalio.workflow import ActivityCancellationType, ActivityConfig

from mavenscan.temporal.contracts import BAD_INPUT, BAD_SET, FAULT

# A batch ends at whichever of these comes first.
BATCH_REQUESTS = 500
BATCH_TIME = timedelta(minutes=10)

# A look at the database, or a small change to it. It is tried until the database is back.
BOOKKEEPING = ActivityConfig(
    start_to_close_timeout=timedelta(seconds=45),
    retry_policy=RetryPolicy(
        maximum_interval=timedelta(minutes=1), non_retryable_error_types=[BAD_INPUT]
    ),
)

# In an outage it is retried without end, ever more slowly. Missing heartbeats show a dead worker.
BATCH = ActivityConfig(
    start_to_close_timeout=BATCH_TIME + timedelta(minutes=2),
    heartbeat_timeout=timedelta(seconds=20),
    cancellation_type=ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry_policy=RetryPolicy(
        initial_interval=timedelta(seconds=5),
        maximum_interval=timedelta(minutes=15),
        non_retryable_error_types=[BAD_INPUT],
    ),
)

# The published index can be gigabytes in one request, and hosts ration its downloads.
INDEX: ActivityConfig = {
    **BATCH,
    "start_to_close_timeout": timedelta(hours=24),
    "retry_policy": RetryPolicy(
        initial_interval=timedelta(minutes=5),
        maximum_interval=timedelta(hours=6),
        non_retryable_error_types=[BAD_INPUT, FAULT],
    ),
}

# One file may take hours. Unlike a scan, a set gives up on an outage, after about three hours.
FETCH: ActivityConfig = {
    **BATCH,
    "start_to_close_timeout": timedelta(hours=24),
    "retry_policy": RetryPolicy(
        initial_interval=timedelta(seconds=5),
        maximum_interval=timedelta(minutes=15),
        maximum_attempts=20,
        non_retryable_error_types=[BAD_INPUT, BAD_SET],
    ),
}

# A step on the disk. It is waited for when cancelled, so that no compensation overtakes it.
FILES = ActivityConfig(
    start_to_close_timeout=timedelta(minutes=5),
    cancellation_type=ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry_policy=RetryPolicy(maximum_attempts=5, non_retryable_error_types=[BAD_INPUT, BAD_SET]),
)

VERIFY: ActivityConfig = {
    **FILES,
    "start_to_close_timeout": timedelta(hours=6),
    "heartbeat_timeout": timedelta(minutes=1),
}

# A compensation is retried without end, because nothing else would clean up after it.
COMPENSATION = ActivityConfig(
    start_to_close_timeout=timedelta(minutes=30),
    retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=5)),
)
