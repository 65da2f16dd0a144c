"""What all contestants of step_speed.py share. It runs in the peers' environment too, so it has no Django."""

import json
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from functools import cached_property

import psycopg

SHORT_RUNS, LONG_RUNS = 9, 3
OPENING = [
    {"role": "system", "content": "You are the executor."},
    {"role": "user", "content": "Read it all."},
]
MESSAGES_SENT = 12


def reply_to(request):
    """The model: it asks for the source after the one that it last asked for."""
    last = next((said for said in reversed(request["messages"]) if said.get("tool_calls")), None)
    number = source_in(last) + 1 if last else 0
    function = {"name": "read_source", "arguments": json.dumps({"name": f"s{number}.md"})}
    call = {"id": f"call{number}", "type": "function", "function": function}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    usage = {"prompt_tokens": 100, "completion_tokens": 20}
    return {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}], "usage": usage}


def source_in(message):
    return int(json.loads(message["tool_calls"][0]["function"]["arguments"])["name"][1:-3])


class Course:
    """The task, as read from standard input, and the clocks."""

    def __init__(self):
        task = json.load(sys.stdin)
        self.texts, self.database, self.model = task["texts"], task["database"], task["model"]
        self.sqlite = self.database.removeprefix("sqlite:///") if "sqlite:" in self.database else None
        self.uses_client = False
        self.queries = 0
        self._short = task["short"]
        self._readings = []

    def read_clocks(self):
        """Call as each model call begins."""
        self._readings.append((1000 * time.perf_counter(), 1000 * time.process_time(), self.queries))

    def ask(self, messages):
        """The peers' model call."""
        self.read_clocks()
        request = {"model": "scripted", "messages": OPENING + messages[-MESSAGES_SENT:]}
        if not self.uses_client:
            return reply_to(request)["choices"][0]["message"]
        # As Holdgate sends it. The typed method is slower.
        return self._client.post("/chat/completions", body=request, cast_to=object)["choices"][0]["message"]

    def observe(self, message):
        """The peers' tool call."""
        call_id = message["tool_calls"][0]["id"]
        return {"role": "tool", "tool_call_id": call_id, "content": self.texts[source_in(message)]}

    @cached_property
    def _client(self):
        import openai

        return openai.OpenAI(base_url=self.model, api_key="none", max_retries=0)

    def compete(self, prepare, long_runs=LONG_RUNS):
        """`prepare(steps)` gives a function that makes a run and returns the stored observations."""
        self._time(prepare(self._short), self._short)
        result = {
            "short": self._measure(prepare, self._short, SHORT_RUNS),
            "long": self._measure(prepare, len(self.texts), long_runs),
        }
        self.uses_client = True
        self._time(prepare(2), 2)
        print(json.dumps(result | {"client": self._time(prepare(len(self.texts)), len(self.texts))}))

    def _measure(self, prepare, steps, times):
        runs = [prepare(steps) for _ in range(times)]
        before = self._stored_bytes()
        timed = [self._time(run, steps) for run in runs]
        medians = {name: statistics.median(each[name] for each in timed) for name in timed[0]}
        return medians | {"kb": (self._stored_bytes() - before) / (steps * times) / 1000}

    def _time(self, run, steps):
        self._readings.clear()
        assert run() == self.texts[:steps], "Not every observation was stored."
        assert len(self._readings) == steps + 1
        spans = zip(("ms", "cpu_ms", "queries"), self._readings[0], self._readings[-1], strict=True)
        return {name: (last - first) / steps for name, first, last in spans}

    def _stored_bytes(self):
        if self.sqlite:
            with closing(sqlite3.connect(self.sqlite, timeout=60)) as connection:
                connection.execute("VACUUM")
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
                return connection.execute(size).fetchone()[0]
        with psycopg.connect(self.database, autocommit=True) as connection:
            connection.execute("VACUUM (FULL, ANALYZE)")
            connection.execute("CHECKPOINT")
            size = "SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
            return int(connection.execute(size).fetchone()[0])


def require_durable(cursor):
    """Of a contestant's own connection to SQLite."""
    settings = [cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "synchronous")]
    assert settings == ["wal", 2], settings
