"""The tab "One iteration": the search's controls, above its traversal or its neighbour lists."""

import streamlit as st

from dtap_ui.components.prune_rules import render_rule_switches
from dtap_ui.components.traversal_panel import render_pass_selector, render_traversal_panel
from dtap_ui.components.widgets import bind_options
from dtap_ui.data.catalogue import Choice
from dtap_ui.data.pruning_experiments import supports_tree
from dtap_ui.data.settings import LEAF_SIZES, Settings
from dtap_ui.session.session import Session
from dtap_ui.session.share_link import ShareLink
from dtap_ui.views.pruning.list_panel import render_list_panel

# Inclusion needs boxes much smaller than a point's reach: few large clusters, and small leaves.
INCLUSION_PRESET = ShareLink(
    Choice("blobs", 1000), Settings(preference=-5000.0, damping=0.9, noise=0.0, leaf_size=8), 40
)


def render_search_tab(session: Session) -> None:
    """Render the controls for the pass, rules and leaf size, and the view of the run's backend."""
    has_tree = session.recorded_run.summaries[0].pruning.rho.backend == "tree"
    with st.container(horizontal=True, vertical_alignment="center"):
        render_pass_selector(session)
        with st.popover("Rules and leaf size" if has_tree else "Rules", key="rule-popover"):
            render_rule_switches(session, session.update_settings_in_place, "rules-here")
            if has_tree:
                _render_leaf_size(session)
        if has_tree:
            st.button(
                "See inclusion prune",
                help="Opens an example with what inclusion needs: large clusters and small leaves.",
                on_click=lambda: session.open_link(INCLUSION_PRESET),
            )
        elif supports_tree(session.dataset):
            st.button(
                "Use the tree anyway",
                help="The engine chose lists because the tree is slower on this data.",
                on_click=lambda: session.update_settings_in_place(algorithm="tree"),
            )
    if has_tree:
        render_traversal_panel(session, height="clamp(240px, 100dvh - 520px, 620px)")
    else:
        render_list_panel(session)


def _render_leaf_size(session: Session) -> None:
    def set_leaf_size(leaf_size: int) -> None:
        session.update_settings_in_place(leaf_size=leaf_size)

    st.selectbox(
        "Leaf size",
        help="Smaller leaves prune more pairs of points, by testing more pairs of nodes.",
        **bind_options(
            "leaf_size_here",
            LEAF_SIZES,
            session.settings.leaf_size,
            set_leaf_size,
            is_required=True,
        ),
    )
