"""Forms. They gather fields; the classes of `agents.contract` decide what is valid."""
