import pytest

from tests.support.receipts import Verifier, passed


@pytest.fixture
def accepted(bot, reviewer, owner):
    return owner.decide(passed(bot, reviewer), reason="Good enough.")


@pytest.fixture
def verify(tmp_path):
    return Verifier(tmp_path)
