"""One HTTP request to a chat completions endpoint, with its failures named."""

import json
import threading
from concurrent.futures import Future, wait
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from agents.llm.replies import storable
from agents.llm.types import Endpoint, ModelError
from agents.wording import shortened

if TYPE_CHECKING:
    import openai

CONNECT_SECONDS = 5.0
# A slow model may take minutes, so a silent request alone proves nothing. After this long the
# server is asked for its list of models, and counts as down if that goes unanswered as long again.
PATIENCE_SECONDS = 15.0


class BadRequest(ModelError):
    """The server understood and refused. A plainer request may work."""


def is_address(text: str) -> bool:
    import httpx2

    try:
        url = httpx2.URL(text)
    except (httpx2.InvalidURL, ValueError):
        return False
    return url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) < 65_536 and " " not in text


def complete(endpoint: Endpoint, request: dict[str, Any]) -> dict[str, Any]:
    """The server's JSON body, known to hold a first choice with a message."""
    import openai  # Importing it takes a second, which a server without a model need not pay.

    if not is_address(endpoint.base_url):
        raise ModelError("model_unreachable", f"{_server(endpoint)} has no usable address.")
    try:
        text = _send_while_alive(_client(endpoint), endpoint, request)
    except openai.APIStatusError as error:
        raise _refusal(endpoint, error) from None
    except openai.APIConnectionError as error:
        raise _unreachable(endpoint, error) from None
    return _completion(endpoint, text)


@lru_cache(maxsize=32)
def _client(endpoint: Endpoint) -> "openai.OpenAI":
    import openai

    return openai.OpenAI(
        base_url=endpoint.base_url,
        api_key=endpoint.api_key or "none",  # The package refuses an empty key; local servers need none.
        max_retries=0,  # The harness retries, durably.
        timeout=openai.Timeout(endpoint.timeout, connect=CONNECT_SECONDS),
    )


def _send_while_alive(client: "openai.OpenAI", endpoint: Endpoint, request: dict[str, Any]) -> str:
    reply: Future[str] = Future()

    def send() -> None:
        try:
            reply.set_result(client.chat.completions.with_raw_response.create(**request).text)
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=send, daemon=True, name="model-request").start()
    waited = 0.0
    while not wait([reply], PATIENCE_SECONDS).done:
        waited += PATIENCE_SECONDS
        if waited >= endpoint.timeout:  # The package's own limit restarts with every byte.
            raise _too_slow(endpoint)
        if not _is_alive(client) and not reply.done():
            raise ModelError("model_unreachable", f"{_server(endpoint)} has stopped answering.")
    return reply.result()


def _is_alive(client: "openai.OpenAI") -> bool:
    import openai

    try:
        client.with_options(timeout=PATIENCE_SECONDS).models.with_raw_response.list()
    except openai.APIError as error:
        return not isinstance(error, openai.APITimeoutError)
    return True


def _unreachable(endpoint: Endpoint, error: Exception) -> ModelError:
    cause = error.__cause__ or error
    if type(cause).__name__ == "ReadTimeout":
        return _too_slow(endpoint)
    message = f"{_server(endpoint)} could not be reached: {_said(endpoint, str(cause))}"
    return ModelError("model_unreachable", message, retry_after=0)


def _too_slow(endpoint: Endpoint) -> ModelError:
    return ModelError("model_timeout", f"{_server(endpoint)} gave no reply in {endpoint.timeout:g} seconds.")


def _refusal(endpoint: Endpoint, error: "openai.APIStatusError") -> ModelError:
    status, body = error.status_code, error.response.text
    message = f"{_server(endpoint)} answered {status}: {_said(endpoint, body)}"
    if status == 402 or "insufficient_quota" in body:
        return ModelError("model_quota", message)
    if status in (401, 403):
        return ModelError("model_unauthorized", message)
    if status in (400, 422):
        return BadRequest("model_refused", message)
    if status in (408, 429) or status >= 500:
        asked = error.response.headers.get("retry-after", "")
        code = "model_rate_limited" if status == 429 else "model_unreachable"
        return ModelError(code, message, retry_after=float(asked) if asked.isdecimal() else 0)
    return ModelError("model_refused", message)


def _completion(endpoint: Endpoint, text: str) -> dict[str, Any]:
    """Gateways answer 200 with a sign-in page or an error object, and the package lets both through."""
    try:
        body: dict[str, Any] = json.loads(text)
        if isinstance(body["choices"][0]["message"], dict):
            return body
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    message = f"{_server(endpoint)} did not send a chat completion: {_said(endpoint, text)}"
    raise ModelError("model_bad_reply", message, retry_after=0)


def _server(endpoint: Endpoint) -> str:
    address = endpoint.base_url.partition("//")[2].rpartition("@")[2]
    return f"The model's server at {address}"


def _said(endpoint: Endpoint, body: str) -> str:
    """The provider's own message, without the key, which some of them echo."""
    try:
        error = json.loads(body)["error"]
        body = str(error.get("message", error) if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    if len(endpoint.api_key) >= 8:
        body = body.replace(endpoint.api_key, "[key]")
    return shortened(storable(body), 300) or "(nothing)"
