#!/usr/bin/env python
"""The `holdgate` command, for use in a checkout."""

from config.cli import main

if __name__ == "__main__":
    main()
