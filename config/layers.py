"""The channel layer for one-process mode."""

import asyncio
from typing import Any

from channels.layers import InMemoryChannelLayer


class InProcessLayer(InMemoryChannelLayer):
    """Hands each message to the server's loop, as the stock layer's queues are not safe across threads."""

    _loop: asyncio.AbstractEventLoop | None = None

    async def group_add(self, group: str, channel: str) -> None:
        self._loop = asyncio.get_running_loop()
        await super().group_add(group, channel)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        if self._loop and group in self.groups and not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(super().group_send(group, message), self._loop)
