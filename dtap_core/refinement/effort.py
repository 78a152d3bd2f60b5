"""The limits of a local search. They depend on sizes, never on time, so results repeat."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How far `LocalSearch.improve_solution` searches.

    Attributes
    ----------
    explore_rounds, center_rounds : int
        The maximum number of rounds of each kind. Reaching a target count is a round of
        `explore_placements`.
    candidates_per_cluster : int
        In `explore_placements`.
    explore_links : int
        A larger graph for `explore_placements` samples its rows, down to `rows_per_cluster`.
    rows_per_cluster : int
    max_relocation_count : int
        Up to this many clusters, `explore_placements` also moves batches of exemplars over any
        distance.
    perturbation_links : int
        The approximate number of links that the perturbations of a round read. Above 10,000 points
        it grows as √N.
    restart_points : int
        The number of restarts, times the number of points.
    tolerance : float
        A round of `center_exemplars` that gains a smaller fraction of the error is the last.
    """

    explore_rounds: int
    center_rounds: int
    candidates_per_cluster: int
    explore_links: int
    rows_per_cluster: int
    max_relocation_count: int
    perturbation_links: int
    restart_points: int
    tolerance: float


# From one count of the path to a nearby one.
STEP = Effort(
    explore_rounds=1,
    center_rounds=2,
    candidates_per_cluster=12,
    explore_links=30_000,
    rows_per_cluster=48,
    max_relocation_count=500,
    perturbation_links=100_000,
    restart_points=12_000,
    tolerance=3e-3,
)
# For a count from which many others start.
DOUBLING = replace(
    STEP,
    candidates_per_cluster=16,
    max_relocation_count=5_000,
    perturbation_links=500_000,
)
# A result gets both of these: first many moves on small graphs, and then few on a large one.
COARSE = replace(
    DOUBLING,
    explore_rounds=3,
    center_rounds=3,
    explore_links=60_000,
    perturbation_links=1_500_000,
    restart_points=60_000,
    tolerance=1e-3,
)
FINE = replace(
    STEP,
    center_rounds=6,
    candidates_per_cluster=50,
    explore_links=1_200_000,
    rows_per_cluster=100,
    restart_points=0,
    tolerance=2e-4,
)
# After annealing on the path, which has only some points as candidates.
CENTERING = replace(STEP, center_rounds=1, candidates_per_cluster=28)
# For a count next to that of a result with few clusters.
ADJACENT = replace(STEP, restart_points=30_000)
