"""The settings that each version of a link or a scenario file holds.

A later setting's default is what the versions without it meant.
"""

from dpscope_dashboard.state.settings import SETTINGS

_RUN = ("sampling_rate", "noise_multiplier", "epochs", "dataset_size", "delta", "training_error")
_ONE_PAGE = (
    *_RUN,
    *("baseline_sampling_rate", "baseline_noise_multiplier", "baseline_steps", "profile", "axes"),
)
_FIVE_PAGES = (
    *_RUN,
    *("sampling", "neighbours", "group_size", "runs", "fpr", "blind_guess", "baseline"),
    *("candidate", "shortlist", "profile", "space", "region", "title", "kept", "privacy_tab"),
    *("solve_for", "target", "target_epsilon", "target_advantage", "target_tpr"),
    *("target_relative_error", "map_measure", "map_plane", "reconstruction_tab", "attack"),
    *("brief_tab", "compare_tab", "common_epsilon", "hyper_prior", "sweep_rates_from"),
    *("sweep_rates_to", "sweep_steps_from", "sweep_steps_to", "axes"),
)

_EIGHT_PAGES = tuple(name for name in SETTINGS if name != "training_error_source")

LINK_KEYS = {"1": _ONE_PAGE, "2": _FIVE_PAGES, "3": _EIGHT_PAGES, "4": tuple(SETTINGS)}
FILE_KEYS = {1: _FIVE_PAGES, 2: _EIGHT_PAGES, 3: tuple(SETTINGS)}
