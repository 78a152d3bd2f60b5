"""What a change of the read options keeps of the user's selection."""

import pytest

from dtap_ui.tables import TableSource
from dtap_ui.views.data.draft import TableDraft

CSV = "town;x;y;people\nMalmö;1.5;2.5;10\nKöln;3.5;1.5;30\nLeón;2.5;7.5;20\n".encode()


@pytest.fixture
def draft():
    draft = TableDraft(TableSource("towns.csv", CSV))
    draft.rebuild_dataset()
    draft.update_selection(columns=("x",), weights="people")
    return draft


@pytest.mark.parametrize("options", [{"encoding": "cp1252"}, {"separator": ";"}, {"header": 1}])
def test_selection_is_kept_if_the_columns_are_the_same(draft, options):
    draft.update_read_options(**options)
    assert draft.error is None
    assert (draft.selection.columns, draft.selection.weights) == (("x",), "people")


def test_selection_is_kept_through_an_option_that_fails(draft):
    draft.update_read_options(encoding="ascii")
    assert draft.table is None and draft.error is not None
    draft.update_read_options(encoding=None)
    assert (draft.selection.columns, draft.selection.weights) == (("x",), "people")


def test_selection_is_reset_if_the_columns_change(draft):
    draft.update_read_options(header=2)
    assert draft.error is None
    assert len(draft.selection.columns) == 3 and not draft.selection.weights
