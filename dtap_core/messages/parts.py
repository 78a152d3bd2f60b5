"""The messages of a run, and each part's view of them."""

from typing import NamedTuple

from dtap_core.arrays import Floats, Int32s
from dtap_core.messages.alpha import AlphaState
from dtap_core.messages.dormant import DormantPairs
from dtap_core.messages.history import HistoryView
from dtap_core.messages.state import ColumnState, IterationState, RowState
from dtap_core.messages.tracked import TrackedPairs, repack_pool


class MessageState(NamedTuple):
    """The messages of all parts, as the engine passes them to a backend."""

    rows: RowState
    columns: ColumnState
    history: HistoryView
    current: IterationState
    tracked_by_part: list[TrackedPairs]
    dormant_by_part: list[DormantPairs]  # empty on neighbor lists
    supports: Floats  # (parts, slots)

    def select_part(self, part: int, entry_offsets: Int32s) -> AlphaState:
        """Return the kernel argument for `part`, with the scratch buffer `entry_offsets`."""
        return AlphaState(
            rows=self.rows,
            columns=self.columns,
            history=self.history,
            current=self.current,
            tracked=self.tracked_by_part[part],
            support=self.supports[part],
            entry_offsets=entry_offsets,
        )

    def grow_pool(self, part: int) -> None:
        """Replace the tracked pairs of `part` after `POOL_FULL`. Call `select_part` again."""
        self.tracked_by_part[part] = repack_pool(self.tracked_by_part[part])
