"""Which language a request is answered in."""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils import translation
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation.trans_real import parse_accept_lang_header


def is_offered(language: str) -> bool:
    return language in dict(settings.LANGUAGES)


def chosen(request: HttpRequest) -> str:
    """What the person has picked; empty if they leave it to their browser."""
    picks = (getattr(request.user, "language", ""), request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, ""))
    return next(filter(is_offered, picks), "")


def _of_browser(header: str) -> str:
    """Django's own rule would give Simplified Chinese to those who ask only for Traditional."""
    for tag, weight in parse_accept_lang_header(header):
        if weight and (tag in ("zh", "zh-cn", "zh-sg") or tag.startswith("zh-hans")):
            return "zh-hans"
        if weight and tag.partition("-")[0] == "en":
            break
    return "en"


def _language(request: HttpRequest) -> str:
    if request.path.startswith("/api/"):
        return "en"
    return chosen(request) or _of_browser(request.headers.get("Accept-Language", ""))


class LanguageMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        translation.activate(_language(request))

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.headers.setdefault("Content-Language", translation.get_language() or "en")
        patch_vary_headers(response, ["Accept-Language"])
        # The thread may go on to work whose words are stored.
        translation.deactivate()
        return response
