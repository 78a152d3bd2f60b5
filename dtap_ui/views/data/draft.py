"""The state of a table import: the source, the user's options, and the dataset or the error."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from dtap_ui.data.control_names import replace_parameter_names
from dtap_ui.data.dataset import Dataset
from dtap_ui.session.session import Session
from dtap_ui.tables import ReadOptions, Selection, Table, TableError, TableSource, resolve_selection
from dtap_ui.tables.roles import ColumnRole

_INITIAL_SELECTION = Selection(text_similarity="auto")


class TableDraft:
    """A table that the user is configuring. Invalid input sets `error` and never raises.

    Parameters
    ----------
    source : TableSource

    Attributes
    ----------
    read_options : ReadOptions
    overrides : Selection
        The fields that the user set explicitly.
    selection : Selection
        `overrides` with the remaining fields inferred from the table.
    table : Table or None
        None if the source could not be parsed.
    dataset : Dataset or None
        None if `error` is set.
    last_dataset : Dataset or None
        The latest valid `dataset`.
    error : TableError or None
    """

    def __init__(self, source: TableSource) -> None:
        self.source = source
        self.read_options = ReadOptions()
        self.overrides = self.selection = _INITIAL_SELECTION
        self.table: Table | None = None
        self.dataset: Dataset | None = None
        self.last_dataset: Dataset | None = None
        self.error: TableError | None = None
        self._column_roles: dict[str, ColumnRole] | None = None  # of the latest parsed table

    def update_read_options(self, **values: Any) -> None:
        """Set fields of `read_options`. If that changes the columns, it resets the selection."""
        self.read_options = replace(self.read_options, **values)
        self.table = None
        self.rebuild_dataset()

    def update_selection(self, **values: Any) -> None:
        """Set fields of `overrides`. Setting `kind` resets the fields that depend on it."""
        if "kind" in values:
            self.overrides = replace(
                self.overrides, columns=None, standardize=None, metric=None, categories=()
            )
        else:  # so that the change cannot cause another kind to be inferred
            values["kind"] = self.selection.kind
        if "columns" in values:  # A category that is not among the columns would be added again.
            values["categories"] = tuple(
                name for name in self.overrides.categories if name in values["columns"]
            )
        self.overrides = replace(self.overrides, **values)
        self.rebuild_dataset()

    def rebuild_dataset(self) -> None:
        """Recompute `selection`, `dataset` and `error`, parsing the source if necessary."""
        self.dataset = self.error = None
        try:
            if self.table is None:
                self.table = self._read_table()
            self.selection = self.overrides
            if self.overrides.kind == "edges":  # These have no control, and so must have no effect.
                self.selection = replace(
                    self.overrides, names=None, classes=None, weights="", preferences=""
                )
            self.selection = resolve_selection(self.table, self.selection)
            dataset = self.source.build_dataset(self.table, self.read_options, self.selection)
            dataset.check_size()
            self.dataset = self.last_dataset = dataset
        except MemoryError:
            self.error = TableError("There is not enough memory for this table. Use a sample.")
        except ValueError as error:
            self.error = (
                error
                if isinstance(error, TableError)
                else TableError(replace_parameter_names(str(error)))
            )

    def _read_table(self) -> Table:
        """Parse the source, and reset `overrides` if they were set for other columns."""
        table = self.source.read_table(self.read_options)
        column_roles = {name: column.role for name, column in table.columns.items()}
        if self._column_roles not in (None, column_roles):
            self.overrides = _INITIAL_SELECTION
        self._column_roles = column_roles
        return table


class DraftEditor:
    """Applies the user's edits to a draft, and makes each valid result the session's dataset."""

    def __init__(self, session: Session, draft: TableDraft) -> None:
        self.draft = draft
        self._session = session

    def update_read_options(self, **values: Any) -> None:
        """Call `TableDraft.update_read_options`, and activate the result."""
        self._apply_edit(partial(self.draft.update_read_options, **values))

    def update_selection(self, **values: Any) -> None:
        """Call `TableDraft.update_selection`, and activate the result."""
        self._apply_edit(partial(self.draft.update_selection, **values))

    def _apply_edit(self, edit: Callable[[], None]) -> None:
        old_dataset = self.draft.last_dataset
        edit()
        if self.draft.dataset is not None:
            self._session.select_own_dataset(self.draft.dataset, replaces=old_dataset)
