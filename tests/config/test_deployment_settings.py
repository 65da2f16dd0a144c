"""A server whose address is https, behind a proxy."""

import httpx2
import pytest
from asgiref.sync import async_to_sync
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware
from websockets.exceptions import ConnectionClosedError

from config import environment
from tests.support.processes import join
from tests.support.waiting import wait_for

PUBLIC = "https://gate.example"
PROXY = "127.0.0.2"


def test_check_deploy_is_clean_with_an_https_address_and_not_without(installation):
    check = ("check", "--deploy", "--fail-level", "WARNING")
    assert "security.W008" in installation.run(*check).stderr
    installation.env["HOLDGATE_URL"] = PUBLIC
    done = installation.run(*check)
    assert (done.returncode, done.stdout) == (0, "System check identified no issues (1 silenced).\n")


def test_only_a_trusted_proxy_is_believed_about_https_and_the_clients_address(installation):
    installation.env |= {"HOLDGATE_URL": PUBLIC, "HOLDGATE_TRUSTED_PROXIES": PROXY}
    installation.env["HOLDGATE_SIGN_IN_ATTEMPTS"] = "1"
    installation.serve()  # It waits for /healthz over plain http.
    forwarded = {"Host": "gate.example", "X-Forwarded-Proto": "https"}

    plain = httpx2.get(f"{installation.address}/sign-in/")
    assert (plain.status_code, plain.headers["Location"]) == (301, f"{PUBLIC}/sign-in/")
    assert httpx2.get(f"{installation.address}/metrics").status_code != 301
    untrusted = httpx2.get(f"{installation.address}/sign-in/", headers=forwarded)
    assert (untrusted.status_code, "at 127.0.0.1. Add its address" in untrusted.text) == (400, True)

    transport = httpx2.HTTPTransport(local_address=PROXY)
    with httpx2.Client(base_url=installation.address, transport=transport, headers=forwarded) as proxy:
        page = proxy.get("/sign-in/")
        assert page.headers["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"
        token = page.cookies["holdgate_csrf"]

        def guess(chain):
            headers = {"X-Forwarded-For": chain, "Origin": PUBLIC, "Cookie": f"holdgate_csrf={token}"}
            form = {"username": "maya", "password": "wrong", "csrfmiddlewaretoken": token}
            return proxy.post("/sign-in/", data=form, headers=headers, timeout=60).status_code

        # The proxy appends the address that it saw to whatever the client claimed.
        assert [guess("192.0.2.1"), guess("192.0.2.7, 192.0.2.1"), guess("192.0.2.2")] == [200, 429, 200]


@pytest.mark.parametrize(
    ("peer", "client"), [("::ffff:10.0.0.7", "192.0.2.1"), ("::ffff:10.0.1.7", "::ffff:10.0.1.7")]
)
def test_an_ipv4_proxy_is_known_to_a_server_that_listens_on_ipv6(peer, client):
    async def application(*_):
        pass

    scope = {"type": "http", "client": (peer, 1), "headers": [(b"x-forwarded-for", b"192.0.2.1")]}
    trusted = environment.networks("HOLDGATE_TRUSTED_PROXIES", "10.0.0.0/24")
    async_to_sync(ProxyHeadersMiddleware(application, trusted))(scope, None, None)
    assert scope["client"][0] == client


def test_expired_sessions_are_swept_away(installation):
    def keys():
        return installation.run("shell", "-c", "print([each.pk for each in Session.objects.all()])").stdout

    assert installation.run("migrate").returncode == 0
    ends = {"old": "2001-01-01T00:00Z", "live": "2999-01-01T00:00Z"}
    installation.shell(f"[Session(pk=key, expire_date=end).save() for key, end in {ends}.items()]")
    installation.serve()
    wait_for(lambda: "['live']" in keys())


def test_a_real_server_refuses_large_bodies_and_socket_messages(installation):
    installation.env["HOLDGATE_MAX_REQUEST_BYTES"] = "10000"
    installation.serve()
    for body in (b" " * 5_000_000, (b" " * 50_000 for _ in range(100))):
        refused = httpx2.post(f"{installation.address}/api/v1/runs", content=body, timeout=60)
        assert (refused.status_code, refused.json()["code"]) == (413, "too_large")

    with installation.socket(join(installation.first_link(), "maya"), "/ws/runs/") as socket:
        socket.recv(60)
        socket.send("x" * 4097)
        with pytest.raises(ConnectionClosedError, match="1009"):
            socket.recv(60)


@pytest.mark.parametrize("wrong", ["*", "0.0.0.0/0", "proxy.internal"])
def test_a_list_of_proxies_that_trusts_everyone_or_nobody_is_refused(monkeypatch, wrong):
    monkeypatch.setenv("HOLDGATE_TRUSTED_PROXIES", f"10.0.0.0/24, {wrong}")
    with pytest.raises(SystemExit, match="HOLDGATE_TRUSTED_PROXIES"):
        environment.networks("HOLDGATE_TRUSTED_PROXIES", "")


def test_a_provider_needs_all_its_settings_and_https(monkeypatch):
    monkeypatch.setenv("HOLDGATE_OIDC_ISSUER", "http://id.example")
    with pytest.raises(SystemExit, match="needs HOLDGATE_OIDC_CLIENT_ID and HOLDGATE_OIDC_CLIENT_SECRET"):
        environment.oidc_provider()
    monkeypatch.setenv("HOLDGATE_OIDC_CLIENT_ID", "holdgate")
    monkeypatch.setenv("HOLDGATE_OIDC_CLIENT_SECRET", "secret")
    with pytest.raises(SystemExit, match="must start with https://"):
        environment.oidc_provider()
    monkeypatch.setenv("HOLDGATE_OIDC_ISSUER", "https://id.example/realm/.well-known/openid-configuration")
    assert environment.oidc_provider().issuer == "https://id.example/realm"
