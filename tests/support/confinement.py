"""Keep a test's process to the loopback servers that the test owns."""

import socket
import subprocess

from django.db import connection

_LOOPBACK = ("127.0.0.1", b"127.0.0.1")


class Confinement:
    """Refuses every other connection and name lookup, and any new process. `breaches` lists the attempts."""

    def __init__(self, monkeypatch, *ports):
        self.breaches = []
        self._own = {(host, str(port)) for host in _LOOPBACK for port in ports}
        if connection.vendor == "postgresql":
            self._own.add((connection.settings_dict["HOST"], str(connection.settings_dict["PORT"] or 5432)))
        aims = {
            (socket.socket, "connect"): lambda _, address: address,
            (socket.socket, "connect_ex"): lambda _, address: address,
            (socket.socket, "sendto"): lambda *given: given[-1],
            (socket, "getaddrinfo"): lambda host, port, *_, **__: (host, port),
            (socket, "gethostbyname"): str,
            (socket, "gethostbyname_ex"): str,
            (socket, "gethostbyaddr"): str,
            (subprocess.Popen, "_execute_child"): lambda _, command, *__: f"the command {command}",
        }
        for (owner, name), aim in aims.items():
            monkeypatch.setattr(owner, name, self._guarded(getattr(owner, name), aim))

    def _guarded(self, real, aim):
        def guarded(*given, **named):
            target = aim(*given, **named)
            if not (isinstance(target, tuple) and (target[0], str(target[1])) in self._own):
                self.breaches.append(target)
                raise PermissionError(f"This test may not reach {target}.")
            return real(*given, **named)

        return guarded
