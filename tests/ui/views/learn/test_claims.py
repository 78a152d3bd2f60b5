"""The claims of each lesson's text, checked against its preset."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from dtap_core import CancellationToken, Run
from dtap_ui.data.catalogue import load
from dtap_ui.data.message_exchange import MessageExchange
from dtap_ui.data.recorded_run import record_run
from dtap_ui.plots.lessons import classify_grid_points
from dtap_ui.session.share_link import encode_query, parse_query
from dtap_ui.views.learn import metrics
from dtap_ui.views.learn.course import (
    LESSONS,
    LIMITATION_PRESETS,
    PREFERENCES,
    read_lesson_text,
)
from dtap_ui.views.learn.demos import DEMOS
from tests.core.textbook import compute_net_similarity, compute_squared_similarity


def record_preset(preset, **overrides):
    preset = LESSONS[preset].preset if isinstance(preset, str) else preset
    return record_run(load(preset.choice), replace(preset.settings, **overrides))


def compute_agreement(recorded_run):
    return adjusted_rand_score(recorded_run.dataset.classes, recorded_run.result.labels)


@pytest.mark.parametrize("key", LESSONS)
def test_a_lesson_has_its_sections_and_its_preset_round_trips_through_a_link(key):
    preset = LESSONS[key].preset
    assert all(read_lesson_text(key)) and key in DEMOS
    assert "auto" not in (preset.settings.damping, preset.settings.noise)
    assert parse_query(encode_query(preset)) == (
        replace(preset, choice=preset.choice.resolve_defaults()),
        [],
    )


def test_the_blob_medoids_score_higher_than_ap():
    recorded_run = record_preset("exemplars")
    S, classes = compute_squared_similarity(recorded_run.dataset.X), recorded_run.dataset.classes
    blob_members = [np.flatnonzero(classes == blob) for blob in range(7)]
    medoids = [blob[S[np.ix_(blob, blob)].sum(axis=0).argmax()] for blob in blob_members]
    message_score = compute_net_similarity(S, -100, recorded_run.result.exemplars)
    assert recorded_run.outcome == "converged" and len(S) == 25
    assert recorded_run.result.net_similarity == pytest.approx(message_score)
    assert len(recorded_run.result.exemplars) == 6
    assert compute_net_similarity(S, -100, medoids) > message_score + 5


def test_one_of_two_supported_candidates_is_available_and_exemplars_select_themselves():
    recorded_run = record_preset("messages")
    R, A = recorded_run.run.messages()
    exemplars = recorded_run.summaries[-1].exemplars
    assert len(exemplars) == 3 and recorded_run.summaries[0].n_exemplars == 0
    assert (recorded_run.summaries[7].exemplars == exemplars).all()
    assert (np.unique((A + R).argmax(axis=1)) == exemplars).all()
    assert (np.flatnonzero((A + R).argmax(axis=1) == np.arange(8)) == exemplars).all()
    assert np.flatnonzero(recorded_run.run.responsibility([1], 5) > 0).tolist() == [0, 2]
    assert A[1, 0] > A[1, 2] + 3 and R[1, 2] < recorded_run.run.responsibility([1], 5)[0, 2]
    assert list(recorded_run.dataset.names[:3]) == ["Ant", "Bee", "Cat"]
    S = compute_squared_similarity(recorded_run.dataset.X)
    optimal_score = max(
        compute_net_similarity(S, -15, subset) for subset in combinations(range(8), 3)
    )
    assert recorded_run.result.net_similarity == pytest.approx(optimal_score)


def test_the_cluster_count_increases_with_the_preference_and_has_a_plateau_at_seven():
    counts = list(
        metrics.iter_cluster_counts(
            LESSONS["preference"].preset, PREFERENCES, cancellation=CancellationToken()
        )
    )
    assert counts == sorted(counts) and counts[0] == 1 and counts[-1] > 50
    plateau = [p for p, count in zip(PREFERENCES, counts, strict=True) if count == 7]
    assert plateau == [-500, -200, -100, -50]
    assert compute_agreement(record_preset("preference", preference=plateau[1])) > 0.98
    preset_run = record_preset("preference")
    assert (
        len(preset_run.result.exemplars)
        == counts[PREFERENCES.index(preset_run.settings.preference)]
    )


def test_damping_stops_the_oscillation_and_more_only_slows_convergence():
    oscillating, damped, overdamped = (
        record_preset("damping"),
        *(record_preset("damping", damping=d) for d in (0.8, 0.95)),
    )
    counts = [summary.n_exemplars for summary in oscillating.summaries]
    assert oscillating.settings.damping == 0.5 and oscillating.outcome == "exhausted"
    # All points volunteer, withdraw and volunteer again. Later counts depend on rounding.
    assert [counts[index] for index in (1, 6, 7)] == [400, 0, 400]
    assert max(counts[-60:]) > 200 and max(counts[-60:]) - min(counts[-60:]) > 100
    assert (
        damped.outcome == overdamped.outcome == "converged"
        and overdamped.iteration_count > 2 * damped.iteration_count
    )
    assert len(damped.result.exemplars) == len(overdamped.result.exemplars) == 7


def test_symmetric_points_have_equal_evidence_unless_there_is_noise():
    noiseless, iteration = record_preset("ties"), LESSONS["ties"].preset.iteration
    classes = classify_grid_points(noiseless.dataset.X)
    assert np.bincount(classes).tolist() == [4, 8, 4]
    for recorded_run in (noiseless, record_preset("ties", damping=0.9)):
        for step in recorded_run.steps[:iteration]:
            assert all(
                np.ptp(step.evidence[classes == symmetry_class]) < 1e-4
                for symmetry_class in range(3)
            )
    assert (
        metrics.count_distinct_values(noiseless.get_step(iteration).evidence) == 3
        and noiseless.outcome == "converged"
    )
    for noise in (0.25, 0.5, 0.75, 1.0):
        noisy = record_preset("ties", noise=noise)
        assert metrics.count_distinct_values(noisy.get_step(iteration).evidence) > 3
        assert (
            noisy.outcome == "converged" and noisy.iteration_count < noiseless.iteration_count / 2
        )


def test_two_vectors_rebuild_both_matrices():
    recorded_run, iteration = record_preset("vectors"), LESSONS["vectors"].preset.iteration
    step, (R, A) = recorded_run.get_step(iteration), recorded_run.run.messages(iteration=iteration)
    regular_mask = ~np.eye(16, dtype=bool) & (np.arange(16) != step.best[:, None])
    S = compute_squared_similarity(recorded_run.dataset.X)
    np.testing.assert_allclose(R[regular_mask], (S + step.alpha[:, None])[regular_mask])
    np.testing.assert_allclose(
        A[regular_mask], np.minimum(0, step.rho - np.maximum(0, R))[regular_mask]
    )
    exception_mask = metrics.compute_exception_mask(MessageExchange(recorded_run), iteration)
    assert (exception_mask == (np.arange(16) == step.best[:, None])).all()

    classic = record_preset("vectors", schedule="classic")
    assert recorded_run.outcome == classic.outcome == "converged"
    assert not np.allclose(classic.get_step(iteration).rho, step.rho, atol=0.1)
    assert (
        metrics.compute_exception_mask(MessageExchange(classic), iteration).sum()
        > exception_mask.sum()
    )


@pytest.mark.slow
def test_most_pairs_are_pruned_and_the_messages_stay_the_same():
    pruned, unpruned = record_preset("pruning"), record_preset("pruning", rules=())
    pruning = pruned.summaries[-1].pruning
    assert pruned.dataset.n_points**2 == 4_000_000 and pruning.rho.pairs_included > 40_000
    assert min(pruning.rho.pruned_share, pruning.alpha.pruned_share) > 0.95
    assert unpruned.summaries[-1].pruning.rho.pruned_share == 0
    np.testing.assert_allclose(pruned.steps[-1].rho, unpruned.steps[-1].rho, atol=1e-6)


@pytest.mark.slow
def test_no_preference_separates_the_rings():
    for preference in (-3000.0, -300.0, -100.0, -30.0, -10.0, -3.0, -1.0):
        assert (
            compute_agreement(record_preset(LIMITATION_PRESETS["Rings"], preference=preference))
            < 0.3
        )


@pytest.mark.slow
def test_digits_are_oversegmented_at_the_median_and_barely_pruned():
    preset = LIMITATION_PRESETS["Many dimensions"]
    median_run = record_preset(preset)
    assert median_run.settings.preference == pytest.approx(
        median_run.run.problem.compute_quantile(0.5), rel=0.01
    )
    assert 85 <= len(median_run.result.exemplars) <= 115 and compute_agreement(median_run) < 0.25
    assert compute_agreement(record_preset(preset, preference=-50_000.0)) > 0.5
    assert metrics.compute_nearest_neighbor_ratio(
        median_run.run
    ) > 5 * metrics.compute_nearest_neighbor_ratio(record_preset("limits").run)
    arguments = replace(median_run.settings, algorithm="tree").get_engine_arguments(
        median_run.dataset
    )
    tree_run = Run(median_run.dataset.X, **arguments, record=False)
    steps = [tree_run.step() for _ in range(10)]
    assert steps[-1].pruning.rho.pruned_share < 0.15


def test_each_part_of_the_finishing_step_improves_on_the_messages():
    preset = LIMITATION_PRESETS["The finishing step"]
    polished, unpolished = record_preset(preset), record_preset(preset, polish=False)
    message_score = polished.summaries[-1].net_similarity
    assert polished.outcome == "converged"
    assert len(polished.result.exemplars) == polished.summaries[-1].n_exemplars + 1
    assert (
        message_score + 20 < unpolished.result.net_similarity < polished.result.net_similarity - 20
    )
