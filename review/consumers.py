"""Sockets. They say only that something changed; the page then loads it with its usual permissions."""

from typing import Any, cast
from urllib.parse import urlsplit

from channels.auth import AuthMiddlewareStack
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.routing import URLRouter
from django.conf import settings
from django.urls import path, re_path

from agents.harness import hints
from agents.models import Account
from review import access

FORBIDDEN = 4403


class Changes(AsyncJsonWebsocketConsumer):
    """Changes to one run or, without a run, of status in any of the account's projects."""

    async def connect(self) -> None:
        self.groups = await self._allowed_groups() if self._is_same_origin() else []
        if not self.groups:
            await self.close(FORBIDDEN)
            return
        self.watched, self.groups = set(self.groups), [*self.groups, self._own_group()]
        for group in self.groups:
            await self.channel_layer.group_add(group, self.channel_name)
        await self.accept()
        # Anything may have happened since the page was drawn, or while its socket was closed.
        await self.send_json({"changed": True})

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any
    ) -> None:
        """Pages send nothing."""

    async def changed(self, event: dict[str, Any]) -> None:
        if self.watched <= set(await self._allowed_groups()):
            await self.send_json({"changed": True})
        else:
            await self.close(FORBIDDEN)

    @database_sync_to_async
    def _allowed_groups(self) -> list[str]:
        account = self.scope.get("user")
        route = self.scope["url_route"]["kwargs"]
        if not isinstance(account, Account):
            return []
        if run_id := route.get("run_id"):
            return (
                [hints.run_group(run_id)]
                if access.runs_visible_to(account).filter(id=run_id).exists()
                else []
            )
        return [hints.project_group(project.id) for project in access.projects_of(account)]

    def _own_group(self) -> str:
        """Told when the account loses roles or is deactivated."""
        return hints.account_group(cast(Account, self.scope["user"]).id)

    def _is_same_origin(self) -> bool:
        """Browsers send cookies with a socket that any site opens."""
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        origin = headers.get(b"origin")
        return (
            origin is None or origin == settings.PUBLIC_URL or urlsplit(origin).netloc == headers.get(b"host")
        )


class Unknown(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        await self.close(FORBIDDEN)


_routes: list[Any] = [
    path("ws/runs/", Changes.as_asgi()),  # type: ignore[arg-type]
    path("ws/runs/<uuid:run_id>/", Changes.as_asgi()),  # type: ignore[arg-type]
    re_path("", Unknown.as_asgi()),  # type: ignore[arg-type]
]
sockets = AuthMiddlewareStack(URLRouter(_routes))
