"""The counters against independent counts of the work, with each rule on and off."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dtap_core import Run
from dtap_core.backends.kdtree import alpha_rules, rho_rules
from dtap_core.backends.neighbor_lists import scans
from dtap_core.backends.statistics import RULES, StopReason, find_rule_limit
from tests.core.backends.interpreter import interpret_kernels, spy_on
from tests.core.textbook import FreyDueck, compute_squared_similarity, generate_blobs

N = 45  # the last leaf is partly padding
RULE_SUBSETS = [rules for size in range(4) for rules in itertools.combinations(RULES, size)]
each_rule_subset = pytest.mark.parametrize("rules", RULE_SUBSETS, ids="+".join)


def create_run(algorithm, rules, n=N):
    X = generate_blobs(n, centres=3)
    return Run(X, preference=-1500, damping=0.5, algorithm=algorithm, leaf_size=6, rules=rules)


def compute_steps(run, count):
    return [run.step() for _ in range(count)]


def count_distinct_pairs(index, group_slot_pairs):
    return sum(index.group_sizes[g] for g, _slot in set(group_slot_pairs))


@pytest.mark.slow
@each_rule_subset
@pytest.mark.filterwarnings("ignore:.*encountered in divide")  # in padding lanes
def test_tree_counts_the_distances_that_it_evaluates(rules, monkeypatch):
    compiled_steps = compute_steps(create_run("tree", rules), 5)
    interpret_kernels(monkeypatch)
    alpha_calls = spy_on(monkeypatch, alpha_rules, "compute_point_distances")
    rho_calls = spy_on(monkeypatch, rho_rules, "_compute_terms")
    replay_calls = spy_on(monkeypatch, alpha_rules, "evaluate_candidate")
    tracked_calls = spy_on(monkeypatch, alpha_rules, "refresh_if_tracked")
    run = create_run("tree", rules)
    index = run.problem.index
    run.step()  # the first iteration also evaluates a few adjacent pairs before its search
    for compiled_step in compiled_steps[1:]:
        for calls in (alpha_calls, rho_calls, replay_calls, tracked_calls):
            calls.clear()
        assert_allclose(run.step().rho, compiled_step.rho, atol=1e-9)
        alpha, rho = compiled_step.pruning.alpha, compiled_step.pruning.rho

        rho_pairs = [(g, i) for _tree, groups, i, *_ in rho_calls for g in groups]
        assert rho.pairs_computed == rho.similarities_computed
        assert rho.pairs_computed == count_distinct_pairs(index, rho_pairs)
        assert (rho.pairs_excluded > 0) == ("exclusion" in rules)
        assert alpha.replays == len(replay_calls)
        if "extrinsic" in rules:
            alpha_pairs = [call[1:3] for call in alpha_calls]
            assert alpha.pairs_computed == count_distinct_pairs(index, alpha_pairs) < N * N
        else:  # every availability is looked up, and replayed unless it is stored
            lookups = [call[1:3] for call in tracked_calls]
            assert alpha.pairs_computed == count_distinct_pairs(index, lookups) == N * N
    assert (rho.pairs_included > 0) == ("inclusion" in rules)


def test_without_the_extrinsic_rule_every_availability_is_computed():
    n = 400
    pruned, unpruned = (create_run("tree", rules, n).step().pruning.alpha for rules in (RULES, ()))
    group_count = -(-n // 6)
    assert pruned.replays < group_count * n / 4 and unpruned.replays >= group_count * n


@pytest.mark.slow
@each_rule_subset
def test_lists_count_the_entries_that_they_read(rules, monkeypatch):
    compiled_steps = compute_steps(create_run("neighbors", rules), 4)
    interpret_kernels(monkeypatch)
    alpha_calls = spy_on(monkeypatch, scans, "gather")
    rho_calls = spy_on(monkeypatch, scans, "load")
    run = create_run("neighbors", rules)
    run.step()  # builds the lists
    for compiled_step in compiled_steps[1:]:
        alpha_calls.clear()
        rho_calls.clear()
        run.step()
        alpha, rho = compiled_step.pruning.alpha, compiled_step.pruning.rho
        if "extrinsic" not in rules:
            assert alpha.pairs_computed == alpha.similarities_computed == N * N
            assert len({cursor for *_, cursor in alpha_calls}) == N * -(-N // 8)
        elif alpha.similarities_computed == 0:  # no row was read twice
            assert (-(-alpha.list_reads.read_counts // 8)).sum() == len(alpha_calls) / 2
            assert alpha.pairs_computed == alpha.list_reads.read_counts.sum() < N * N
        if "exclusion" not in rules:
            assert rho.pairs_computed == rho.similarities_computed == N * N
            assert rho.list_reads.row_counts_by_reason[StopReason.RECOMPUTED] == N


def test_rho_reads_each_positive_term_and_one_more():
    X = generate_blobs(300)
    run = Run(X, preference=-200, damping=0.0, noise=0, algorithm="neighbors")
    oracle = FreyDueck(compute_squared_similarity(X))
    for _ in range(3):
        oracle.step(-200, 0.0)
        stats = run.step().pruning.rho
        reads, terms = stats.list_reads, oracle.S - oracle.first[:, None]
        np.fill_diagonal(terms, -np.inf)
        term_counts = reads.read_counts - (reads.stop_reasons == StopReason.BOUND)
        assert ((terms > 1e-9).sum(axis=1) <= term_counts).all()
        assert (term_counts <= (terms > -1e-9).sum(axis=1)).all()
        is_exhausted = reads.stop_reasons != StopReason.BOUND
        assert_array_equal(reads.read_counts[is_exhausted], reads.list_lengths[is_exhausted])
        assert stats.pairs_computed == reads.read_counts.sum()


@pytest.mark.parametrize("rules", [RULES, ()], ids=["all rules", "no rules"])
def test_similarities_computed_equals_the_calls_of_the_affinity(rules):
    call_count = 0

    def compare(x, y):
        nonlocal call_count
        call_count += 1
        return -abs(x[0] - y[0])

    run = Run(generate_blobs(N, 1), affinity=compare, preference=-20, damping=0.5, rules=rules)
    counts = []
    for _ in range(4):
        call_count = 0
        pruning = run.step().pruning
        counts.append(pruning.alpha.similarities_computed + pruning.rho.similarities_computed)
        assert counts[-1] == call_count
    assert counts[0] >= N * N and (counts[-1] == 0) == bool(rules)


def test_rule_limit_applies_only_to_large_brute_force():
    assert all(find_rule_limit(rule, 4000) is None for rule in RULES)
    assert find_rule_limit("inclusion", 10**6) is None
    assert "10,000,000,000 pairs" in find_rule_limit("extrinsic", 10**5)
