"""The `holdgate` command."""

import os
import sys


def main() -> None:
    if sys.argv[1:2] == ["gap"]:
        # Without loading the settings, which would create a data folder that it has no use for.
        from agents.management.commands.gap import Command
        from config.environment import evaluator_model

        Command(evaluator_model).run_from_argv(sys.argv)
        return
    if sys.argv[1:2] == ["verify"]:
        from review.management.commands import verify

        verify.Command().run_from_argv(sys.argv)
        return
    # Not setdefault: a variable left over from another Django project must not redirect this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    from django.core.management import execute_from_command_line

    execute_from_command_line(sys.argv)
