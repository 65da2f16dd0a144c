"""DBOS as a contestant of step_speed.py."""

import sqlite3
import threading
from contextlib import closing

from dbos import DBOS
from sqlalchemy import Engine, event

from tests.benchmarks.steps.measuring import Course, require_durable

course = Course()


@DBOS.step()
def ask(messages):
    return course.ask(messages)


@DBOS.step()
def observe(message):
    return course.observe(message)


@DBOS.workflow()
def work(steps):
    messages = [ask([])]
    for _ in range(steps):
        messages.append(observe(messages[-1]))
        messages.append(ask(messages))
    return DBOS.workflow_id


def run(steps):
    outputs = [step["output"] for step in DBOS.list_workflow_steps(work(steps))]
    return [message["content"] for message in outputs if message["role"] == "tool"]


@event.listens_for(Engine, "before_cursor_execute")
def count(*_):
    course.queries += threading.current_thread() is threading.main_thread()  # Not its pollers'.


if course.sqlite:
    # Left to itself it keeps a rollback journal, which is slower.
    with closing(sqlite3.connect(course.sqlite)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    event.listen(Engine, "connect", lambda connection, _: require_durable(connection))
DBOS(config={"name": "steps", "system_database_url": course.database, "log_level": "WARNING"})
DBOS.launch()
try:
    course.compete(lambda steps: lambda: run(steps))
finally:
    DBOS.destroy()
