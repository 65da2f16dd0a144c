"""Holdgate as the docs tell an operator to run it: in one process, or in several on PostgreSQL and Redis."""

import os
import signal
import threading
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import psutil

from tests.support.processes import Installation, free_port
from tests.support.services import Postgres, Redis
from tests.support.waiting import wait_for

MODES = ["one process", "PostgreSQL and Redis"]
START_SECONDS = 300

_PROBE = httpx2.Client(limits=httpx2.Limits(max_keepalive_connections=0))
_STARTING = threading.Lock()


def size(name, default):
    return int(os.environ.get(f"HOLDGATE_BENCH_{name}", default))


def table(*rows):
    head, *body = (f"| {' | '.join(map(str, row))} |" for row in rows)
    print("", head, "|---" * len(rows[0]) + "|", *body, sep="\n")


class Member:
    """One of Holdgate's processes. PostgreSQL and the model both know it by its name."""

    def __init__(self, installation, name, *arguments, port=None):
        self.name, self.address = name, port and f"http://127.0.0.1:{port}"
        self.process = None
        self._installation = installation
        self._arguments = [*arguments, *(["--port", str(port)] if port else [])]

    def start(self):
        with _STARTING:
            self._installation.env |= {"PGAPPNAME": self.name, "OPENAI_API_KEY": f"key-of-{self.name}"}
            self.process = self._installation.spawn(*self._arguments)
            self._installation.env["PGAPPNAME"] = ""

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def wake(self):
        self.process.send_signal(signal.SIGCONT)

    def is_connected_to(self, port):
        with suppress(psutil.Error):
            sockets = psutil.Process(self.process.pid).net_connections("tcp4")
            return any(each.raddr and each.raddr.port == port for each in sockets)
        return False

    def answers(self):
        assert self.process.poll() is None, self._installation.output[-5000:]
        with suppress(httpx2.TransportError):
            return _PROBE.get(f"{self.address}/healthz").status_code == 200


class Cluster:
    def __init__(self, installation):
        self.installation = installation
        self.webs, self.workers, self.schedulers = [], [], []
        self.database = self.broker = None

    @property
    def members(self):
        return [*self.webs, *self.workers, *self.schedulers]

    def processes(self):
        services = [each for service in (self.database, self.broker) if service for each in service.family()]
        return [*(psutil.Process(member.process.pid) for member in self.members), *services]

    def is_up(self, member):
        if member.address:
            return member.answers()
        assert member.process.poll() is None, self.installation.output[-5000:]
        return member.is_connected_to((self.broker if member in self.workers else self.database).port)

    def start(self):
        first, *others = self.members
        for group in ([first], others):  # The first one migrates.
            for member in group:
                member.start()
            wait_for(lambda group=group: all(map(self.is_up, group)), START_SECONDS)


@contextmanager
def running(folder, mode, model, *, threads, webs=1, **env):
    """`threads` is how many runs it works on at once. With PostgreSQL, two workers share them."""
    with ExitStack() as stack:
        cluster = Cluster(Installation(folder))
        installation = cluster.installation
        # An installed package has its bytecode. Without it, each start would compile every library again.
        installation.env.setdefault("PYTHONPYCACHEPREFIX", str(folder.parent / "bytecode"))
        installation.env |= {"PYTHONDONTWRITEBYTECODE": ""} | env
        if model:
            installation.use_model(model.url)
        if mode == "one process":
            serve = ("serve", "--workers", str(threads))
            cluster.webs = [Member(installation, "server", *serve, port=installation.port)]
        else:
            cluster.database, cluster.broker = stack.enter_context(Postgres()), stack.enter_context(Redis())
            installation.env |= {"DATABASE_URL": cluster.database.url, "REDIS_URL": cluster.broker.url}
            serve, work = ("serve", "--workers", "0", "--no-scheduler"), ("worker", "--threads")
            ports = [installation.port, *(free_port() for _ in range(webs - 1))]
            cluster.webs = [Member(installation, f"web-{n}", *serve, port=p) for n, p in enumerate(ports)]
            cluster.workers = [
                Member(installation, f"worker-{n}", *work, str(-(-threads // 2))) for n in (0, 1)
            ]
            cluster.schedulers = [Member(installation, "scheduler", "scheduler")]
        stack.enter_context(installation)
        cluster.start()
        yield cluster
