"""Real services on loopback, for the tests and the benchmarks: processes, ports and logs."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import redis

from fscore_migrations.revisions import upgrade
from fscore_store.resources import keys
from fscore_store.settings import Settings
from fscore_store.sql.database import Database

PATIENCE = 240
"""Seconds. Enough for a cold compile on a busy machine."""


def until(condition, seconds=PATIENCE, pause=0.05):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not true after {seconds} seconds")
        time.sleep(pause)
    return value


def free_port():
    """Below the ports that the system hands out, so that it stays free across a restart."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def program(name):
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=path)


def missing_programs():
    return [name for name in ("postgres", "initdb", "redis-server") if not program(name)]


class Process:
    """A command in a process group of its own. It can be killed and started again."""

    def __init__(self, command, log, **options):
        self.command, self.log, self._options = list(map(str, command)), log, options
        self.popen = None
        self.start()

    def start(self):
        self.kill()
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(
                self.command, stdout=output, stderr=output, start_new_session=True, **self._options
            )

    @property
    def alive(self):
        return self.popen.poll() is None

    def family(self):
        parent = psutil.Process(self.popen.pid)
        return [parent, *parent.children(recursive=True)]

    def send(self, number):
        """Signal the whole group."""
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def stop(self, number=signal.SIGTERM):
        """Signal the first process alone, as a container runtime does. Returns its exit status."""
        self.popen.send_signal(number)
        return self.popen.wait(60)

    def kill(self):
        if self.popen:
            self.send(signal.SIGKILL)
            self.popen.wait()

    def records(self):
        lines = self.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]


class Postgres:
    def __init__(self, logs, durable):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="fscore-postgres-")), free_port()
        options = {"cwd": self.folder}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            shutil.chown(self.folder, "postgres")
            options["user"] = "postgres"
        initdb = [program("initdb"), "-D", self.folder, "-U", "fscore", "-E", "UTF8", "--no-sync"]
        subprocess.run([*initdb, "--no-locale"], check=True, capture_output=True, **options)
        command = [program("postgres"), "-D", self.folder, "-p", self.port, "-k", self.folder]
        command += ["-h", "127.0.0.1", "-c", f"fsync={durable}"]
        self.process = Process(command, logs / "postgres.log", **options)
        until(self.answers)

    def url(self, name="postgres"):
        return f"postgresql://fscore@127.0.0.1:{self.port}/{name}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True

    def new_database(self):
        name = f"fscore_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def crash(self):
        self.process.stop(signal.SIGQUIT)

    def start(self):
        self.process.start()
        until(self.answers)

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self, logs):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = [program("redis-server"), "--port", port, "--bind", "127.0.0.1", "--save", ""]
        self.process = Process(command, logs / "redis.log", cwd=logs)

    def ask(self, *command):
        with redis.Redis.from_url(self.url) as client:
            return client.execute_command(*command)


class Stack:
    """`embedded`: one `fscore serve` on SQLite. `cluster`: Postgres, Redis and Celery workers."""

    def __init__(self, mode, folder):
        self.mode, self.folder, self.port = mode, folder, free_port()
        self.url, self.key = f"http://127.0.0.1:{self.port}", keys.generate()
        self.postgres = self.redis = self.api = self.db = None
        self.workers = []

    def start(self, workers, durable, settings):
        settings = {"data_dir": self.folder / "data", "api_key": self.key} | settings
        settings = {"database_url": None, "broker_url": None} | settings
        if self.mode == "cluster":
            self.redis = Redis(self.folder)
            self.postgres = Postgres(self.folder, durable)
            settings |= {"database_url": self.postgres.new_database(), "broker_url": self.redis.url}
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("FSCORE_")}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # each start would compile every import
        self.env |= {f"FSCORE_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
        self.db = Database(
            Settings(**{k: settings[k] for k in settings & Settings.model_fields.keys()})
        )
        serve = ["serve", "--port", self.port]
        if self.mode == "cluster":
            upgrade(self.db)
            for _ in range(workers):
                self.add_worker()
        else:
            serve += ["--workers", workers]
        self.api = self.spawn("api", *serve)
        self.await_api()
        self.await_workers(workers)

    def spawn(self, name, *arguments):
        command = [sys.executable, "-m", "fscore_cli", *arguments]
        # With a fixed threshold glibc gives large blocks back, so tests can measure what is held.
        env = self.env | {"MALLOC_MMAP_THRESHOLD_": str(2**20)} if name == "api" else self.env
        return Process(command, self.folder / f"{name}.log", env=env)

    def add_worker(self):
        self.workers.append(self.spawn(f"worker-{len(self.workers)}", "worker"))

    def fscore(self, *arguments):
        command = [sys.executable, "-m", "fscore_cli", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)

    def await_api(self):
        def ready():
            if not self.api.alive:
                raise RuntimeError(self.api.log.read_text())
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/readyz", trust_env=False).is_success

        until(ready)

    def await_workers(self, count):
        """Wait until this many have ever become ready."""
        until(lambda: len(self.records(message="worker ready")) >= count)

    def records(self, **fields):
        """The log records of the API and the workers that have these fields."""
        every = (record for each in [self.api, *self.workers] for record in each.records())
        return [record for record in every if fields.items() <= record.items()]

    def new_key(self, project=None, read_only=False):
        """The id and the text of a key, by default of a new project."""
        return keys.create(self.db, project or secrets.token_hex(4), "", read_only)

    def close(self):
        for process in [self.api, *self.workers, self.redis and self.redis.process]:
            if process:
                process.kill()
        if self.db:
            self.db.engine.dispose()
        if self.postgres:
            self.postgres.close()


@contextmanager
def running(mode, workers=1, durable=False, **settings):
    """A started `Stack`, with these settings. Postgres waits for the disk only if `durable`."""
    with tempfile.TemporaryDirectory(prefix="fscore-stack-") as folder:
        stack = Stack(mode, Path(folder))
        try:
            stack.start(workers, durable, settings)
            yield stack
        finally:
            stack.close()
