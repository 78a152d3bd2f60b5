"""The last search for a target count: several chains among many candidates, on all rows.

In many dimensions no row is near its cluster's centroid. The error then depends on which rows are
exemplars as much as on where the clusters are, and local optima differ by about 1%.
"""

from collections.abc import Sequence

import numpy as np

from dtap_core.arrays import Ints
from dtap_core.refinement.annealing.annealer import Annealer, Stage
from dtap_core.refinement.annealing.columns import count_dense_candidates
from dtap_core.refinement.sampling import select_candidates
from dtap_core.refinement.solution import Solution
from dtap_core.refinement.spaces.base import SearchSpace

MIN_CLUSTER_SIZE = 16
MIN_CANDIDATES_PER_CLUSTER = 8
CANDIDATES_PER_CLUSTER = 150
CANDIDATES_PER_ARRANGED_CLUSTER = 60  # arrangements supply better ones than a sample does
CENTRAL_FRACTION = 0.7
SWAPPING = (Stage(sweep_count=8, temperature=0.015, skip_rate=50),)
SETTLING = (Stage(sweep_count=2.5, temperature=0.01),)
# One chain relocates exemplars by first adding some, and the other by first dropping some.
RELOCATING = [
    (
        Stage(excess=excess, sweep_count=1.5, temperature=0.0),
        Stage(sweep_count=4, temperature=0.015, skip_rate=50),
    )
    for excess in (0.1, -0.1)
]


def can_anneal(space: SearchSpace, cluster_count: int) -> bool:
    """Return whether the clusters are large enough, and enough candidates are affordable."""
    max_count = count_dense_candidates(space) / MIN_CANDIDATES_PER_CLUSTER
    return 1 < cluster_count <= min(max_count, space.n / MIN_CLUSTER_SIZE)


def anneal_solution(
    space: SearchSpace, solution: Solution, arrangements: Sequence[Ints], rng: np.random.Generator
) -> list[Ints]:
    """Return the exemplars that the chains from `solution` and from each arrangement reach.

    `arrangements` are results of `find_arrangements`, whose points all become candidates.
    """
    count = len(solution.exemplars)
    candidate_count = min(
        count * (CANDIDATES_PER_ARRANGED_CLUSTER if arrangements else CANDIDATES_PER_CLUSTER),
        count_dense_candidates(space) * 3 // 4,  # with the other candidates, still affordable
        space.n // 2,
    )
    others = select_candidates(space, solution, candidate_count, CENTRAL_FRACTION, rng)
    others = np.concatenate([others, *map(np.ravel, arrangements)])
    if (annealer := Annealer.from_solution(space, solution, others)) is None:
        return []
    chains = [
        (solution.exemplars, stages) for stages in ([SWAPPING] if arrangements else RELOCATING)
    ]
    chains += [(np.unique(points[:, 0]), SETTLING) for points in arrangements]

    def run_chain(index: int) -> Ints | None:
        start, stages = chains[index]
        return annealer.search(start, count, stages, seed=index)

    results = space.threads.map_items(run_chain, range(len(chains)))
    return [exemplars for exemplars in results if exemplars is not None]
