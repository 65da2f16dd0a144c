"""What admins can set. The defaults are the default policy."""

from decimal import Decimal

from pydantic import BaseModel, ConfigDict, Field


class RiskPolicy(BaseModel):
    """How runs of one risk are treated. Titles label the admin's form."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    review: bool = Field(True, title="A reviewer sees every run")
    separate_people: bool = Field(False, title="Author, reviewer and owner are different people")
    waivers: bool = Field(True, title="Reviewers may waive a criterion")
    model_evaluates: bool = Field(True, title="A connected model gives a verdict")
    rounds: int = Field(3, ge=0, le=50, title="Automatic rounds")
    steps: int = Field(100, ge=1, le=100_000, title="Tool calls")
    tokens: int = Field(1_000_000, ge=1, le=10**10, title="Tokens")
    money: Decimal | None = Field(None, gt=0, le=10**6, decimal_places=2, title="Money, in dollars")
    minutes: int = Field(60, ge=1, le=100_000, title="Working time, in minutes")


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    low: RiskPolicy = RiskPolicy(review=False)
    normal: RiskPolicy = RiskPolicy()
    high: RiskPolicy = RiskPolicy(separate_people=True)
    denied_tools: tuple[str, ...] = ()

    def for_risk(self, risk: str) -> RiskPolicy:
        return {"low": self.low, "normal": self.normal, "high": self.high}[risk]
