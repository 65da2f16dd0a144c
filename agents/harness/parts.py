"""The parts that one account has played in a run."""

from agents.models import Account, Run


def other_parts(run: Run, account: Account, besides: str) -> list[str]:
    played = {
        "author": run.created_by_id == account.pk or run.conclusions.filter(submitted_by=account).exists(),
        "reviewer": run.verdicts.filter(reviewer=account).exists(),
        "owner": run.acceptances.filter(owner=account).exists(),
    }
    return [part for part, did in played.items() if did and part != besides]
