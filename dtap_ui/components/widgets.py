"""Two-way binding between a Streamlit widget and a value that is stored elsewhere."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


@dataclass
class _WidgetBinding:
    generation: int = 0
    is_edited: bool = False
    value: Any = None


def bind_widget(
    key: str,
    value: Any,
    on_change: Callable[[Any], None],
    initial_parameter: str | None,
    *,
    is_required: bool = False,
) -> dict[str, Any]:
    """Return the keyword arguments that make a widget display `value` and report changes.

    A value that the user did not enter in the widget creates a new widget, with the key
    ``{key}--{generation}``. Otherwise an in-flight request with the old value would be
    indistinguishable from a change.

    Parameters
    ----------
    key : str
        The prefix of the widget key.
    value : object
        The value to display.
    on_change : callable
        Receives each value that the user enters.
    initial_parameter : str or None
        The widget's parameter for its initial value, such as "value" or "default". Use None only
        for a widget that can be cleared, which requires an initial value of None. Any other value
        is then set through `st.session_state`, which can overwrite input made during a rerun.
    is_required : bool, default=False
        Whether to ignore None, which a widget can deliver after an interrupted rerun.

    Returns
    -------
    dict
    """
    state = st.session_state
    binding = state.setdefault("widget_bindings", {}).setdefault(key, _WidgetBinding())

    def get_current_key() -> str:
        return f"{key}--{binding.generation}"

    if get_current_key() not in state or state[get_current_key()] != value:
        binding.generation, binding.is_edited = binding.generation + 1, False
    widget_key, binding.value = get_current_key(), value
    if initial_parameter is None and value is not None and not binding.is_edited:
        # On every rerun, because the browser may not have rendered the previous one.
        state[widget_key] = value

    def handle_change() -> None:
        # A widget that was replaced, or is no longer rendered, can still send its old value.
        new_value = state.get(widget_key, binding.value)
        is_valid = widget_key == get_current_key() and not (is_required and new_value is None)
        if is_valid and new_value != binding.value:
            binding.is_edited, binding.value = True, new_value
            on_change(new_value)

    initial_argument = {initial_parameter: value} if initial_parameter else {}
    return {"key": widget_key, "on_change": handle_change} | initial_argument


def bind_options(
    key: str,
    options: Iterable[Any],
    value: Any,
    on_change: Callable[[Any], None],
    *,
    is_required: bool = False,
) -> dict[str, Any]:
    """Return `bind_widget`'s arguments, and `options`, for a select box or a radio group.

    A `value` of None selects no option, and another that is not in `options` selects the first.
    """
    options = list(options)
    if value is not None and value not in options:
        value = options[0]
    arguments = bind_widget(key, value, on_change, "index", is_required=is_required)
    return arguments | {
        "options": options,
        "index": None if value is None else options.index(value),
    }


def bind_uploader(key: str, on_upload: Callable[[UploadedFile], None]) -> dict[str, Any]:
    """Return the keyword arguments that make a file uploader hand over each file and then empty.

    Streamlit would otherwise keep every file until its session ends, beyond the app's limits.
    """
    binding = st.session_state.setdefault("widget_bindings", {}).setdefault(key, _WidgetBinding())

    def get_current_key() -> str:
        return f"{key}--{binding.generation}"

    def handle_change() -> None:
        if isinstance(file := st.session_state.get(get_current_key()), UploadedFile):
            context = get_script_run_ctx()
            on_upload(file)
            binding.generation += 1
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[union-attr]

    handle_change()  # Streamlit does not repeat a callback that another rerun interrupted.
    return {"key": get_current_key(), "on_change": handle_change}
