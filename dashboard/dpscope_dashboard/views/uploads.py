"""What an upload does to the scenario, on whichever page it was made."""

from dpscope_dashboard.live.controls import UPLOADED
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.scenario_file import open_scenario
from dpscope_dashboard.work.data import with_data


def _uploaded(scenario: Scenario) -> Scenario:
    desk = scenario.desk
    problem, saved, desk.problem, desk.scenario_file = desk.problem, desk.scenario_file, None, None
    if saved and not problem:
        return open_scenario(*saved, desk)
    if problem or desk.upload is None:
        raise ValueError(problem or "The upload did not arrive.")
    return with_data(scenario, desk.upload.name)


ACTIONS = {UPLOADED: _uploaded}
