"""The Celery broker, whose only message says that runs are waiting."""

import os
import ssl

from celery import Celery

from fscore_store.settings import Settings

WAKE = "fscore.wake"
QUEUE = "fscore"
MAX_WAKES = 64
"""The most messages left in the broker. A woken worker claims until nothing is queued."""


def connect(settings: Settings) -> Celery:
    """Leases make runs safe, so messages are acknowledged early and have no result."""
    url = settings.broker_url and settings.broker_url.get_secret_value()
    # These would override any configuration, and are meant for some other program on the machine.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("fscore", broker=url, set_as_current=False)
    if url and url.lower().startswith("rediss:"):  # Celery's own default checks nothing
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,  # or a busy worker takes the message that an idle one needs
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        # Without these, a frozen Redis holds a publisher for 20 seconds and more.
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2},
    )
    return app


def wake(app: Celery, waiting: int) -> None:
    """Top the broker up to one message for each waiting run."""
    with app.pool.acquire(block=True) as connection:
        connection.ensure_connection(max_retries=0)
        unread = connection.default_channel.queue_declare(QUEUE).message_count
        for _ in range(min(waiting, MAX_WAKES) - unread):
            app.send_task(WAKE, connection=connection, ignore_result=True)
