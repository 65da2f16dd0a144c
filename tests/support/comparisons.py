"""Task sets, comparisons and forks, through the API."""

from tests.support.waiting import wait_for

SETS = "/projects/default/insights/task-sets"
COMPARISONS = "/projects/default/insights/comparisons"


def saved(api, runs, name="Laptops", expect=201):
    return api.post(SETS, {"name": name, "runs": [run["id"] for run in runs]}, expect)


def started(api, task_set, a=None, b=None, expect=201, **more):
    return api.post(COMPARISONS, {"task_set": task_set["id"], "a": a or {}, "b": b or {}, **more}, expect)


def finished(api, comparison):
    def look():
        return (now := api.get(f"{COMPARISONS}/{comparison['id']}"))["status"] != "running" and now

    return wait_for(look, 240)


def compared(api, task_set, a=None, b=None, **more):
    return finished(api, started(api, task_set, a, b, **more))


def trials(comparison, side):
    return [trial for task in comparison["tasks"] for trial in task[side]]


def measures(comparison):
    return {measure["name"]: measure for measure in comparison["measures"]}


def forked(api, run, step, instruction="Be brief.", expect=201, **more):
    answer = api.post(f"/runs/{run['id']}/forks", {"step": step, "instruction": instruction, **more}, expect)
    return api.settled(answer) if expect == 201 else answer


def for_the_scene(api, run):
    task_set = saved(api, [run])
    return {"task_set": task_set["id"], "comparison": started(api, task_set)["id"]}
