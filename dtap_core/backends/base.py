"""The interface between the engine and an implementation of the two passes."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from dtap_core._numba.thread_pool import ThreadPool
from dtap_core.arrays import Floats, Ints
from dtap_core.backends.index import BackendIndex
from dtap_core.backends.neighbor_lists.queries import StoredLists
from dtap_core.backends.statistics import ListReads, PassTrace, TreeView
from dtap_core.messages.parts import MessageState
from dtap_core.messages.rho import ColumnUpdate


class PassWork(NamedTuple):
    """The fields of `PassStats` that the backend measures."""

    counts: Ints
    similarities_computed: int
    list_reads: ListReads | None


class BatchLimits(NamedTuple):
    """When a batch ends: after `max_length` iterations, or once the exemplars are stable."""

    max_length: int
    stable_count: int  # the latest iterations, before the batch, that had the same exemplars
    max_stable_count: int  # the batch ends when that count reaches this value


class Backend(ABC):
    """An immutable index, and the scratch buffers with which the passes search it.

    A backend holds no messages, so runs can use it in turn. Concurrent runs each need a `clone`.

    Attributes
    ----------
    name : str
        The value of the parameter `algorithm` that selects this backend.
    is_clone_cheap : bool
        False if a clone must recompute what this backend has cached.
    stores_similarities : bool
        Whether a ρ pass stores every S_ij that contributes, so that a low floor costs memory.
    index : BackendIndex
        The slot layout and the search structure.
    has_inclusion : bool
        Whether the ρ pass has a closed form for the inclusion rule.
    can_run_batch : bool
        Whether `run_batch` is implemented for this index.
    traced_node : int or None
        The query node whose decisions the passes record for `get_trace`.
    """

    name: ClassVar[str]
    is_clone_cheap: ClassVar[bool]
    stores_similarities: ClassVar[bool]
    index: BackendIndex
    has_inclusion: bool = False
    can_run_batch: bool = False
    traced_node: int | None = None

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The size of the search structure and the main scratch buffers."""

    @abstractmethod
    def clone(self) -> Backend:
        """Return a backend with the same index and new scratch buffers."""

    @abstractmethod
    def run_alpha_pass(self, messages: MessageState, thread_pool: ThreadPool) -> int:
        """Find the top two of A_ij + S_ij in every row, and update R.

        Parameters
        ----------
        messages : MessageState
            Updated in place, by the steps that `dtap_core.messages.alpha` lists.
        thread_pool : ThreadPool
            Runs the parts.

        Returns
        -------
        int
            The number of replays.
        """

    @abstractmethod
    def run_rho_pass(
        self, a: Floats, gamma: float, supports: Floats, thread_pool: ThreadPool
    ) -> None:
        """Add Σ_{i≠j} max(0, γ·S_ij + a_i) to the support of every column j.

        Parameters
        ----------
        a : ndarray of shape `index.group_shape`
            The term a_i of each row.
        gamma : float
            The factor γ, which is positive.
        supports : ndarray of shape (parts, slots)
            Updated in place. A column's support is the sum over the parts.
        thread_pool : ThreadPool
            Runs the parts.
        """

    def run_both_passes(self, messages: MessageState, thread_pool: ThreadPool) -> None:
        """Run the α pass and the ρ pass of one iteration. `get_work` is then undefined."""
        self.run_alpha_pass(messages, thread_pool)
        self.run_rho_pass(messages.rows.a, messages.current.gamma, messages.supports, thread_pool)

    def run_batch(
        self,
        messages: MessageState,
        update: ColumnUpdate,
        limits: BatchLimits,
        thread_pool: ThreadPool,
    ) -> Ints:
        """Run whole iterations with the same settings, without statistics.

        Each is the α pass, the ρ pass, `update_columns` and `record_iteration`.

        Parameters
        ----------
        messages : MessageState
            Updated in place. Its scalars are those of the first iteration.
        update : ColumnUpdate
        limits : BatchLimits
            Its `max_length` iterations must fit in the history's newest chunk.
        thread_pool : ThreadPool
            Runs the parts.

        Returns
        -------
        ndarray of shape (iterations, 2)
            The result of `update_columns` in each iteration.
        """
        raise NotImplementedError

    @abstractmethod
    def get_work(self) -> PassWork:
        """Return the counters of the latest pass."""

    def compute_support(self, floor: Floats, thread_pool: ThreadPool) -> Floats:
        """Return Σ_{i≠j} max(0, S_ij − floor_i) by point j: a ρ pass with γ = 1 and a = −floor."""
        supports = self.index.allocate_supports()
        self.run_rho_pass(self.index.to_groups(-floor), 1.0, supports, thread_pool)
        return self.index.to_points(supports.sum(axis=0))

    def get_stored_lists(self) -> StoredLists | None:
        """Return the similarities that earlier passes have stored, if this backend stores any."""
        return None

    def get_tree_view(self, row_of_point: Ints) -> TreeView | None:
        """Return the tree, with point p shown as `row_of_point[p]`, or None if there is no tree."""
        return None

    def check_traceable(self, query_node: int) -> None:
        """Raise ValueError if this backend has no traversal to trace, or no `query_node`."""
        raise ValueError(f"A trace requires algorithm='tree'; this run uses {self.name!r}.")

    def get_trace(self) -> PassTrace:
        """Return the decisions of the latest pass, which must have run with a `traced_node`."""
        raise NotImplementedError
