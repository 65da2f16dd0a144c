"""Pages, the API, the MCP server and sockets as one ASGI application."""

import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
_http = get_asgi_application()

from review.consumers import sockets  # noqa: E402 (it imports models, so Django must be set up)
from review.mcp.endpoint import with_mcp  # noqa: E402

application = ProtocolTypeRouter({"http": with_mcp(_http), "websocket": sockets})
