"""The training lab for a scenario: what it would run, and what the viewer has run."""

from dpscope import Records
from dpscope.core.progress import Progress
from dpscope.generalization import lab_plan
from dpscope.generalization.certificates import Outcome
from dpscope.generalization.lab_plan import Plan
from dpscope_dashboard.serving.jobs import Status
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.work.data import MISSING, NO_RECORDS, data_of

SEED = 0
MOST_PLANS = 1000


def plan_of(scenario: Scenario) -> Plan:
    """Raise `ValueError`, with the reason, if the lab cannot run it."""
    size = lab_plan.training_size(records_of(scenario))
    suggested = scenario.lab_settings == "suggested"
    runs = lab_plan.suggested_runs(size) if suggested else (scenario.run,)
    plan = Plan(runs, scenario.lab_model, max(scenario.lab_tries, scenario.runs))
    lab_plan.check_work(plan, size)
    return plan


def records_of(scenario: Scenario) -> Records:
    data = data_of(scenario)
    if data.records is None:
        raise ValueError(NO_RECORDS if data.spaces else MISSING)
    return data.records()


def started(scenario: Scenario) -> list[Plan]:
    """What the viewer has run on these records, the latest last."""
    return scenario.desk.plans.get(scenario.profile, [])


def start(scenario: Scenario) -> Scenario:
    plan, desk = plan_of(scenario), scenario.desk
    desk.training.retry()
    plans = [*(each for each in started(scenario) if each != plan), plan]
    if len(plans) > MOST_PLANS:
        raise ValueError(f"The lab runs at most {MOST_PLANS:,} settings on one set of records.")
    desk.plans[scenario.profile] = plans
    return scenario


def outcome_of(scenario: Scenario, plan: Plan) -> Status[Outcome]:
    def work(progress: Progress) -> Outcome:
        from dpscope.generalization.lab import run_lab  # It loads torch.

        data = lab_plan.split(records_of(scenario), SEED)
        return run_lab(data, plan, seed=SEED, progress=progress)

    return scenario.desk.training.poll((scenario.profile, plan), work)


def applied(scenario: Scenario) -> Scenario:
    """The lab's best run, on the sliders, as a plan for a fresh run.

    Its training error comes too, marked as the lab's. The model was the best of several and the
    sliders pay for one, so only the lab's own certificate is about that model.
    """
    plans = started(scenario)
    if (outcome := outcome_of(scenario, plans[-1]).result if plans else None) is None:
        raise ValueError("The lab has no result to apply. Train first.")
    run = outcome.run
    return scenario.changed(
        sampling_rate=run.sampling_rate,
        noise_multiplier=run.noise_multiplier,
        steps=run.steps,
        sampling=run.sampling,
        dataset_size=outcome.training_size,
        training_error=outcome.model.training_error,
        training_error_source="lab",
    )
