"""The widgets that edit a draft's selection and read options."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

from dtap_ui.components.widgets import bind_options, bind_widget
from dtap_ui.tables import Table
from dtap_ui.tables.roles import ColumnRole
from dtap_ui.tables.selection import METRICS
from dtap_ui.views.data.draft import DraftEditor

_KIND_LABELS = {
    "numbers": "Numbers and categories",
    "geographic": "Places: latitude and longitude",
    "text": "Text",
    "embedding": "Embeddings: a column of lists",
    "matrix": "A square matrix",
    "edges": "An edge list",
}
_METRIC_LABELS = {"euclidean": "Squared Euclidean", "l2": "Euclidean"}
_GEOGRAPHIC_METRIC_LABELS = {"euclidean": "Squared distance", "great_circle": "Great circle"}
_TEXT_SIMILARITY_LABELS = {"words": "Words", "characters": "Characters", "edit": "Edit distance"}
# For each kind that takes a fixed number of columns, the label of each.
_FIXED_COLUMN_LABELS = {
    "geographic": ("Latitude", "Longitude"),
    "text": ("Text",),
    "embedding": ("Vectors",),
    "edges": ("From", "To", "Value"),
}
# The label and help text of each Selection field that names an optional column.
_OPTIONAL_COLUMNS = {
    "names": ("Names", "What to call each point in hover labels and summaries."),
    "classes": ("True classes", "Known groups to score the clusters against, by ARI and AMI."),
    "weights": ("Weights", "How many points each row stands for."),
    "preferences": ("Preferences", "Each row's own willingness to be an exemplar."),
}
_MAX_LISTED_FEATURES = 200


def render_selection_controls(editor: DraftEditor, table: Table) -> None:
    """Render the widgets that select the kind of data in `table` and the use of each column."""
    kind = editor.draft.selection.kind
    st.selectbox(
        "Cluster by",
        format_func=_KIND_LABELS.__getitem__,
        help="What the table holds, and so how the similarity of two points is measured.",
        **_bind_field_options(editor, "kind", _KIND_LABELS),
    )
    if kind == "numbers":
        _render_feature_controls(editor, table)
    if kind in _FIXED_COLUMN_LABELS:
        _render_fixed_column_controls(editor, table, _FIXED_COLUMN_LABELS[kind])
    if kind == "geographic":
        st.selectbox(
            "Distance between places",
            format_func=_GEOGRAPHIC_METRIC_LABELS.__getitem__,
            help="Squared distance weighs far places more; great circle adds up plain kilometres.",
            **_bind_field_options(editor, "metric", _GEOGRAPHIC_METRIC_LABELS, default="euclidean"),
        )
    if kind == "text":
        st.segmented_control(
            "Compare texts by",
            _TEXT_SIMILARITY_LABELS,
            format_func=_TEXT_SIMILARITY_LABELS.__getitem__,
            required=True,
            width="stretch",
            help="Shared words suit sentences, and shared runs of characters suit names. Edit "
            "distance counts the letters to change.",
            **_bind_field(editor, "text_similarity", "default"),
        )
    if kind in ("matrix", "edges"):
        st.segmented_control(
            "The values are",
            ("distances", "similarities"),
            width="stretch",
            help="Small distances mean alike, and so do large similarities.",
            **_bind_field(editor, "holds", "default"),
        )
    if kind == "edges":
        st.toggle(
            "Directed",
            help="An edge then lets only its first end choose the second as its exemplar.",
            **_bind_field(editor, "directed", "value", default=False),
        )
    else:
        _render_optional_column_controls(editor, table)


def _build_binding_arguments(
    editor: DraftEditor, field_name: str, default: object
) -> dict[str, Any]:
    """Return the arguments that `bind_widget` and `bind_options` share, for a selection field."""
    value = getattr(editor.draft.selection, field_name)
    value = None if field_name == "text_similarity" and value == "auto" else value  # unresolved
    return {
        "key": f"table_{field_name}",
        "value": default if value is None else value,
        "on_change": lambda new_value: editor.update_selection(**{field_name: new_value}),
        "is_required": True,
    }


def _bind_field(
    editor: DraftEditor, field_name: str, initial_parameter: str, default: object = None
) -> dict[str, Any]:
    arguments = _build_binding_arguments(editor, field_name, default)
    return bind_widget(initial_parameter=initial_parameter, **arguments)


def _bind_field_options(
    editor: DraftEditor, field_name: str, options: Iterable[str], default: object = None
) -> dict[str, Any]:
    return bind_options(options=options, **_build_binding_arguments(editor, field_name, default))


def _list_numeric_columns(table: Table) -> list[str]:
    return [name for name, column in table.columns.items() if column.values is not None]


def _render_feature_controls(editor: DraftEditor, table: Table) -> None:
    selection = editor.draft.selection
    selected_columns = selection.columns or ()
    feature_columns = [
        name
        for name, column in table.columns.items()
        if column.can_be_feature or name in selected_columns
    ]
    # For a wide table, the widget lists the excluded columns instead of the selected ones.
    is_inverted = len(feature_columns) > _MAX_LISTED_FEATURES

    def convert_columns(names: Iterable[str]) -> list[str]:
        """Map the selected columns to the listed columns, or the reverse."""
        if not is_inverted:
            return list(names)
        name_set = set(names)
        return [name for name in feature_columns if name not in name_set]

    def format_column(name: str) -> str:
        role = table.columns[name].role
        return name if role == ColumnRole.MEASUREMENTS else f"{name} ({role})"

    st.multiselect(
        "All columns but" if is_inverted else "Columns",
        feature_columns,
        format_func=format_column,
        wrap=True,
        help="The columns to leave out."
        if is_inverted
        else "What to compare rows by. Categories count as much as one standardised number.",
        **bind_widget(
            "table_columns",
            convert_columns(name for name in selected_columns if name in table.columns),
            lambda names: editor.update_selection(columns=tuple(convert_columns(names))),
            "default",
        ),
    )
    if not is_inverted:
        numeric_columns = [
            name
            for name in _list_numeric_columns(table)
            if name in (*selected_columns, *selection.categories)
        ]
        st.multiselect(
            "Numbers that are categories",
            numeric_columns,
            placeholder="none",
            help="Codes such as a ticket class or a postcode, which are either equal or different.",
            **bind_widget(
                "table_categories",
                [name for name in selection.categories if name in numeric_columns],
                lambda names: editor.update_selection(categories=tuple(names)),
                "default",
            ),
        )
    left, right = st.columns(2, vertical_alignment="bottom")
    left.selectbox(
        "Distance",
        format_func=lambda metric: _METRIC_LABELS.get(metric, metric.capitalize()),
        help="Euclidean suits measurements; cosine and correlation compare shape, not size.",
        **_bind_field_options(editor, "metric", METRICS, default="euclidean"),
    )
    right.toggle(
        "Standardise",
        help="Gives every column the same spread, so that grams do not drown millimetres.",
        **_bind_field(editor, "standardize", "value", default=False),
    )


def _render_fixed_column_controls(
    editor: DraftEditor, table: Table, labels: tuple[str, ...]
) -> None:
    """Render one select box per label. Each is disabled until those before it have a value."""
    selected_columns = [*(editor.draft.selection.columns or ()), *[None] * len(labels)][
        : len(labels)
    ]

    def select_column(index: int, name: str) -> None:
        selected_columns[index] = name
        editor.update_selection(columns=tuple(filter(None, selected_columns)))

    for index, container in enumerate(st.columns(len(labels))):
        container.selectbox(
            labels[index],
            placeholder="Choose a column",
            disabled=None in selected_columns[:index],
            **bind_options(
                f"table_slot_{labels[index]}",
                table.columns,
                selected_columns[index] if selected_columns[index] in table.columns else None,
                partial(select_column, index),
            ),
        )


def _render_optional_column_controls(editor: DraftEditor, table: Table) -> None:
    containers = [*st.columns(2), *st.columns(2)]
    for container, field_name in zip(containers, _OPTIONAL_COLUMNS, strict=True):
        label, help_text = _OPTIONAL_COLUMNS[field_name]
        is_numeric = field_name in ("weights", "preferences")
        names = ["", *(_list_numeric_columns(table) if is_numeric else table.columns)]
        container.selectbox(
            label,
            format_func=lambda name: name or "none",
            help=help_text,
            **_bind_field_options(editor, field_name, names, default=""),
        )
