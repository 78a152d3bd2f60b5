"""Searches on one graph of candidates."""

import numpy as np

from dtap_core.arrays import Bools, Floats, Ints
from dtap_core.refinement.graph import (
    CANDIDATE,
    COUNTERS,
    ROW,
    Graph,
    initialize_graph,
    set_open_candidates,
)
from dtap_core.refinement.heap import build_heap
from dtap_core.refinement.moves import (
    compute_toggle_gains,
    enqueue_candidates,
    process_queue,
    toggle_greedily,
    try_perturbations,
)
from dtap_core.refinement.solution import Solution, is_better
from dtap_core.refinement.spaces.base import SearchSpace
from dtap_core.refinement.spaces.link_kernels import (
    RANKED_COUNT,
    Links,
    concatenate_links,
    convert_to_links,
)

MAX_PERTURBATION_TOGGLES = 128
UNLIMITED = 2**62


def find_candidate_links(space: SearchSpace, solution: Solution, others: Ints) -> Links:
    """Return columns for the exemplars and then for `others`, down to each row's third exemplar."""
    parts = [convert_to_links(solution.ranking, len(solution.exemplars))]
    if len(others):
        parts.append(space.find_links(others, solution.ranking.values[RANKED_COUNT - 1]))
    return concatenate_links(parts)


class GraphSearch:
    """Local search in which only some points can become exemplars.

    Parameters
    ----------
    space : SearchSpace
    solution : Solution
        The start.
    others : ndarray of int
        The candidates that are not exemplars of `solution`.
    is_conservative : bool
        Whether to forbid the links outside the graph, so that every move is a true gain. Otherwise
        they are estimated by the row's fourth exemplar, which lets exemplars move farther.
    """

    def __init__(
        self, space: SearchSpace, solution: Solution, others: Ints, *, is_conservative: bool
    ) -> None:
        _, weights, preferences = space.points
        self._points = np.concatenate([solution.exemplars, others])
        links, candidate_count = find_candidate_links(space, solution, others), len(self._points)
        self._rows, self._candidates = np.zeros(space.n, ROW), np.zeros(candidate_count, CANDIDATE)
        self._rows["fallback"] = (
            -np.inf if is_conservative else weights * solution.ranking.values[-1]
        )
        self._candidates["preference"] = preferences[self._points]
        self._graph = Graph(
            links=links,
            rows=self._rows,  # type: ignore[arg-type]
            candidates=self._candidates,  # type: ignore[arg-type]
            open_candidates=np.empty(len(links.rows), np.int32),
            open_values=np.empty(len(links.rows)),
            queue=np.empty(1 << candidate_count.bit_length(), np.int32),
            log=np.empty(MAX_PERTURBATION_TOGGLES, np.int32),
            touched=np.empty(candidate_count, np.int32),
            counters=np.zeros(1, COUNTERS),  # type: ignore[arg-type]
            max_loss=0.0,
        )
        tops = self._rows["fallback"].copy()
        initialize_graph(self._graph, weights, tops)
        set_open_candidates(self._graph, np.arange(candidate_count) < len(solution.exemplars))
        max_gain = np.maximum(tops - self._rows["first"], 0.0).sum()
        typical_worth = np.abs(self._candidates["preference"] - self._candidates["top"])
        max_loss = 4 * (max_gain + np.median(typical_worth[:: 1 + candidate_count // 100]))
        self._graph = self._graph._replace(max_loss=float(max_loss))

    @property
    def link_count(self) -> int:
        """The number of links in the graph."""
        return len(self._graph.links.rows)

    @property
    def exemplars(self) -> Ints:
        """The current exemplars, as sorted points of the space."""
        return np.sort(self._points[self._is_open])

    @property
    def _is_open(self) -> Bools:
        return self._candidates["is_open"].copy()

    def compute_gains(self, *, of_drops: bool) -> tuple[Ints, Floats]:
        """Return the open or the closed candidates, and the gain of dropping or adding each."""
        candidates = np.flatnonzero(self._is_open == of_drops)
        gains = np.empty(len(candidates))
        compute_toggle_gains(self._graph, candidates, gains)
        return candidates, gains

    def resize_to(self, target_count: int) -> None:
        """Apply the best adds or drops until there are `target_count` exemplars, or no move."""
        if excess := int(self._is_open.sum()) - target_count:
            candidates, gains = self.compute_gains(of_drops=excess > 0)
            toggle_greedily(self._graph, build_heap(gains, candidates), abs(excess))

    def apply_improving_moves(self, *, keep_count: bool) -> None:
        """Evaluate every candidate, and again whenever a move changes its row's top two."""
        enqueue_candidates(self._graph, np.arange(len(self._points)))
        process_queue(self._graph, keep_count, UNLIMITED)

    def relocate_exemplars(self, max_batch_size: int) -> None:
        """Move exemplars over any distance: add a batch where it gains most, then drop as many.

        The neighbors adjust after each half. The batch shrinks whenever it fails to gain, as in
        Fritzke's breathing k-means (2020).
        """
        batch_size, terms, is_open = max_batch_size, self._compute_terms(), self._is_open
        count = int(is_open.sum())
        while batch_size:
            for target_count in (count + batch_size, count):
                self.resize_to(target_count)
                process_queue(self._graph, True, UNLIMITED)
            new_terms = self._compute_terms()
            if self._is_open.sum() == count and is_better(new_terms, terms):
                terms, is_open = new_terms, self._is_open
                batch_size = max(1, batch_size * 3 // 4) * (batch_size > max_batch_size // 16)
            else:
                set_open_candidates(self._graph, is_open)
                batch_size = batch_size // 3 * (batch_size > max_batch_size // 4)

    def perturb_exemplars(self, count: int, rng: np.random.Generator, *, keep_count: bool) -> None:
        """Force `count` random moves in turn, and keep those that later swaps turn into a gain."""
        try_perturbations(self._graph, rng.integers(1, 2**31 - 1, (count, 2)), keep_count)

    def _compute_terms(self) -> Floats:
        """Return each row's term of the net similarity."""
        terms, is_open = self._rows["first"].copy(), self._is_open
        terms[self._points[is_open]] = self._candidates["preference"][is_open]
        return terms
