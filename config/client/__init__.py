"""The commands that talk to a server over HTTP. Plain Python: no settings, database or data folder."""
