"""The automatic settings, and the status of a run."""

import numpy as np
import pytest
from sklearn import datasets

from dtap_core import AffinityPropagation, Run, median_preference
from dtap_core.run.damping_controller import DampingController
from tests.core.textbook import compute_net_similarity, compute_squared_similarity, generate_blobs

DATASETS = {
    "blobs": generate_blobs(1500),
    "grid": np.indices((25, 25)).reshape(2, -1).T,
    "rings": datasets.make_circles(600, noise=0.04, random_state=0)[0],
    "iris": datasets.load_iris().data,
    "repeats": np.round(generate_blobs(3000)),
}


@pytest.mark.parametrize("name", DATASETS)
@pytest.mark.parametrize("multiple", [0.01, 1, 100])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.slow
def test_defaults_converge_and_match_a_long_textbook_run(name, multiple):
    X = DATASETS[name]
    preference = multiple * median_preference(X)
    textbook = AffinityPropagation(
        preference=preference, damping=0.9, convergence_iter=100, max_iter=1000, polish=False
    ).fit(X)
    model = AffinityPropagation(preference=preference).fit(X)
    assert model.converged_
    assert model.net_similarity_ >= 1.002 * textbook.net_similarity_
    assert AffinityPropagation(preference=preference, schedule="rho").fit(X).converged_


def test_explicit_settings_are_kept_despite_oscillation():
    run = Run(generate_blobs(600), preference=-1e5, damping=0.3, max_iter=150)
    statuses = set()
    run.advance_until_done(after_iteration=lambda run: statuses.add(run.status))
    assert "oscillating" in statuses
    assert (run.status, run.iteration, run.damping, run.noise) == ("exhausted", 150, 0.3, 0)
    assert "raise damping" in run.advice

    run = Run(generate_blobs(600), preference=-1e5, damping=0.3)
    run.advance_until_done()
    run.damping = "auto"
    assert not run.done
    run.advance_until_done()
    assert run.converged


def test_an_exhausted_run_continues_after_a_change_with_a_fixed_max_iter():
    run = Run(generate_blobs(600), preference=-1e5, damping=0.3, max_iter=300)
    run.advance_until_done()
    assert run.status == "exhausted"
    run.damping, run.noise = 0.9, 1
    assert run.max_iter == 600
    run.advance_until_done()
    assert run.converged


def test_oscillation_is_not_reported_after_the_exemplars_stop_changing():
    controller = DampingController(
        schedule="classic", damping=0.9, noise=0, convergence_iter="auto", max_iter="auto"
    )
    statuses = []
    for change_count in [50] * 20 + [0] * 60 + [2] * 20 + [0] * 25:
        controller.record_iteration(30, change_count)
        statuses.append(controller.status)
    assert set(statuses[102:]) == {"settling"}


def test_automatic_settings_react_to_lasting_oscillation():
    run = Run(generate_blobs(900, centres=1), preference=-1e6)
    initial_settings = (run.damping, run.noise)
    run.advance_until_done()
    assert run.converged and initial_settings == (0.9, 0)
    chain = Run(np.arange(3000.0)[:, None], preference=-30)
    chain.advance_until_done()
    assert chain.converged and chain.noise == 1 and chain.damping != 0.9


def test_only_an_explicit_classic_damping_leaves_repeats_unmerged():
    X = DATASETS["iris"]
    assert Run(X).n_points == Run(X, damping=0.9, schedule="rho").n_points == 149
    assert Run(X, damping=0.9).n_points == Run(X, merge_duplicates=False).n_points == 150


def test_hundreds_of_copies_are_merged_at_an_explicit_damping():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(25, 2))[rng.integers(25, size=12_000)]
    assert Run(X, damping=0.9).n_points == 25
    assert Run(X, damping=0.9, merge_duplicates=False).n_points == 12_000


def test_algorithm_follows_the_expected_cluster_size():
    X = np.random.default_rng(0).normal(size=(12_000, 10))
    assert Run(X, preference=-20).algorithm == "neighbors"
    assert Run(X, preference=-1e5).algorithm == "tree"


def test_algorithm_follows_the_intrinsic_dimension():
    rng = np.random.default_rng(0)
    planar = rng.normal(size=(3000, 2)) @ rng.normal(size=(2, 8))
    assert Run(planar).algorithm == "tree"
    assert Run(rng.normal(size=(3000, 8))).algorithm == "neighbors"


def test_ties_on_a_lattice_are_broken_and_the_result_judged_at_the_true_preference():
    X = np.indices((40, 40)).reshape(2, -1).T
    run = Run(X, preference=-2)
    run.advance_until_done()
    assert run.converged and run.preference == -2
    assert np.ptp(run.similarity(iteration=run.iteration).diagonal()) > 0.01
    result = run.finish()
    assert result.net_similarity == compute_net_similarity(
        compute_squared_similarity(X), -2, result.exemplars
    )


@pytest.mark.parametrize(("name", "value"), [("damping", 0.9), ("noise", 0.0)])
def test_assigning_a_setting_removes_the_hysteresis(name, value):
    run = Run(np.indices((40, 40)).reshape(2, -1).T, preference=-2)
    run.advance_until_done()
    setattr(run, name, value)
    run.advance()
    assert np.ptp(run.similarity(iteration=run.iteration - 1).diagonal()) > 0.01
    assert run.similarity(iteration=run.iteration).diagonal() == pytest.approx(-2)


@pytest.mark.parametrize(
    ("point_count", "cluster_size", "expected"),
    [(10_000, 8, (0.7, 1.0)), (10_000, 12, (0.9, 0.0)), (5_000, 2, (0.9, 0.0))],
)
def test_over_a_thousand_clusters_start_with_noise(point_count, cluster_size, expected):
    settings = dict.fromkeys(("damping", "noise", "convergence_iter", "max_iter"), "auto")
    controller = DampingController(schedule="classic", **settings)
    controller.set_problem_size(point_count, lambda: cluster_size, is_reduced=False)
    assert (controller.damping, controller.noise) == expected


@pytest.mark.slow
def test_hysteresis_shortens_the_tail_of_many_clusters_without_loss(monkeypatch):
    inputs = np.random.default_rng(3).normal(size=(4, 6000, 2))

    def sum_iterations_and_net_similarity():
        models = [AffinityPropagation(preference=-0.01).fit(X) for X in inputs]
        assert all(model.converged_ for model in models)
        return np.sum([(model.n_iter_, model.net_similarity_) for model in models], axis=0)

    shortened = sum_iterations_and_net_similarity()
    monkeypatch.setattr("dtap_core.run.damping_controller.MIN_TAIL_EXEMPLARS", np.inf)
    complete = sum_iterations_and_net_similarity()
    assert shortened[0] < 0.85 * complete[0]
    assert shortened[1] == pytest.approx(complete[1], rel=1e-3)


@pytest.mark.parametrize(
    ("damping", "noise", "exemplar_count", "expected"),
    [
        ("auto", "auto", 500, True),
        ("auto", "auto", 499, False),
        (0.9, "auto", 500, False),
        ("auto", 1, 500, False),
    ],
)
def test_tail_needs_automatic_settings_and_many_exemplars(damping, noise, exemplar_count, expected):
    controller = DampingController(
        schedule="classic", damping=damping, noise=noise, convergence_iter="auto", max_iter="auto"
    )
    for _ in range(90):
        controller.record_iteration(exemplar_count, change_count=1)
    assert (controller.hysteresis > 0) == expected


@pytest.mark.parametrize(
    ("point_count", "cluster_size", "is_reduced", "expected"),
    [
        (30_000, 8, False, 2.0),
        (30_000, 60, False, 0.3),
        (30_000, 8, True, 0.3),
        (4_000, 8, False, 0.3),
    ],
)
def test_tail_hysteresis_is_strong_only_with_noise_and_small_clusters(
    point_count, cluster_size, is_reduced, expected
):
    settings = dict.fromkeys(("damping", "noise", "convergence_iter", "max_iter"), "auto")
    controller = DampingController(schedule="classic", **settings)
    controller.set_problem_size(point_count, lambda: cluster_size, is_reduced=is_reduced)
    for _ in range(90):
        controller.record_iteration(500, change_count=1)
    assert controller.hysteresis == expected
