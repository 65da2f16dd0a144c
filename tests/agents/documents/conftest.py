from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest


@pytest.fixture
def edited():
    """Rewrites one part of an Office file, for what the writing libraries cannot make."""

    def edit(data, part, change):
        with ZipFile(BytesIO(data)) as source, ZipFile(copy := BytesIO(), "w", ZIP_DEFLATED) as target:
            parts = {name: source.read(name) for name in source.namelist()}
            parts[part] = change(parts.get(part, b"").decode())
            for name, content in parts.items():
                target.writestr(name, content)
        return copy.getvalue()

    return edit
