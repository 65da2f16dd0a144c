"""Settings, routes and the server. Wires `agents` and `review` together."""
