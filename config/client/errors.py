"""Why a command could not give an answer."""


class Failure(Exception):
    """`code` is the server's where the server refused."""

    def __init__(self, detail: str, code: str = "bad_input") -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
