"""The widgets that override how an uploaded file is parsed."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dtap_ui.components.widgets import bind_widget
from dtap_ui.tables import ReadOptions, TableSource
from dtap_ui.tables.reading.delimited import ENCODINGS
from dtap_ui.tables.reading.options import SEPARATORS
from dtap_ui.tables.reading.workbook import list_sheet_names


def render_read_options(
    source: TableSource,
    options: ReadOptions,
    on_change: Callable[..., None],
    *,
    key: str,
    is_needed: bool,
) -> None:
    """Render the parser's options, expanded if one is set or if `is_needed`.

    Parameters
    ----------
    source : TableSource
        The file, whose format decides which options apply.
    options : ReadOptions
        The values to display.
    on_change : callable
        Receives the changed field of `options` as a keyword argument.
    key : str
        The prefix of the widget keys.
    is_needed : bool
        Whether reading failed in a way that an option may correct.
    """

    def bind_option(name: str) -> dict[str, Any]:
        return {"placeholder": "automatic"} | bind_widget(
            f"{key}_{name}",
            getattr(options, name),
            lambda value: on_change(**{name: value}),
            initial_parameter=None,
        )

    with st.expander("How the file is read", expanded=is_needed or options != ReadOptions()):
        left, right = st.columns(2)
        left.number_input(
            "Header line",
            0,
            value=None,
            help="The line that names the columns, from 1, or 0 if there is none.",
            **bind_option("header"),
        )
        right.selectbox(
            "Decimal mark",
            (".", ","),
            index=None,
            format_func={".": "point: 1,234.5", ",": "comma: 1.234,5"}.__getitem__,
            help="What stands between a number's whole part and its fraction.",
            **bind_option("decimal"),
        )
        if sheet_names := list_sheet_names(source.data):
            st.selectbox(
                "Sheet", sheet_names, index=None, help="The sheet to read.", **bind_option("sheet")
            )
            return
        separator_names = {separator: name for name, separator in SEPARATORS.items()}
        left.selectbox(
            "Separator",
            separator_names,
            index=None,
            format_func=separator_names.__getitem__,
            help="What stands between two columns.",
            **bind_option("separator"),
        )
        right.selectbox(
            "Encoding",
            ENCODINGS,
            index=None,
            accept_new_options=True,
            help="Pick or type another if accented letters look wrong.",
            **bind_option("encoding"),
        )
