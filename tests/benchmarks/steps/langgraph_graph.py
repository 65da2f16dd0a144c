"""LangGraph as a contestant of step_speed.py. Its argument is `default` or `delta`."""

import operator
import sqlite3
import sys
import uuid
from itertools import chain
from typing import Annotated, TypedDict

import psycopg
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from psycopg.rows import dict_row

from tests.benchmarks.steps.measuring import LONG_RUNS, MESSAGES_SENT, Course, require_durable

course = Course()
is_delta = sys.argv[1] == "delta"
reducer = DeltaChannel(lambda held, writes: [*held, *chain(*writes)]) if is_delta else operator.add


class State(TypedDict):
    messages: Annotated[list, reducer]
    steps: int


def counting(cursor):
    class Counting(cursor):
        def execute(self, *arguments, **options):
            course.queries += 1
            return super().execute(*arguments, **options)

        def executemany(self, *arguments, **options):
            course.queries += 1
            return super().executemany(*arguments, **options)

    return Counting


class Connection(sqlite3.Connection):
    def cursor(self, factory=counting(sqlite3.Cursor)):  # noqa: B008
        return super().cursor(factory)


def saver():
    """With the connection that `from_conn_string` would make, but for the counting."""
    if course.sqlite:
        made = SqliteSaver(sqlite3.connect(course.sqlite, check_same_thread=False, factory=Connection))
    else:
        options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
        made = PostgresSaver(
            psycopg.connect(course.database, cursor_factory=counting(psycopg.Cursor), **options)
        )
    made.setup()
    if course.sqlite:
        require_durable(made.conn)
    return made


# Each message is wrapped, or a DeltaChannel would spend time on turning it into one of LangChain's.
def model(state):
    return {"messages": [{"said": course.ask([each["said"] for each in state["messages"][-MESSAGES_SENT:]])}]}


def tool(state):
    return {"messages": [{"said": course.observe(state["messages"][-1]["said"])}]}


def after_model(state):
    return "tool" if len(state["messages"]) < 2 * state["steps"] else END


builder = StateGraph(State).add_node(model).add_node(tool)
builder.add_edge(START, "model").add_conditional_edges("model", after_model).add_edge("tool", "model")
graph = builder.compile(checkpointer=saver())


def run(steps):
    config = {"configurable": {"thread_id": str(uuid.uuid4())}, "recursion_limit": 2 * steps + 10}
    graph.invoke({"messages": [], "steps": steps}, config, durability="sync")
    return [each["said"]["content"] for each in graph.get_state(config).values["messages"][1::2]]


course.compete(lambda steps: lambda: run(steps), LONG_RUNS if is_delta else 1)
