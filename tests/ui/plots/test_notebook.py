"""The notebook functions, and the example notebook."""

import html
import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest

from benchmarks.app_server import PROJECT_ROOT
from dtap_core import AffinityPropagation, Run
from dtap_ui.export import animate_run
from dtap_ui.plots import plot_clusters, plot_pruning, plot_trajectories
from tests.core.textbook import FreyDueck, compute_squared_similarity, generate_blobs

X = generate_blobs(60)
INPUTS = {
    "euclidean": generate_blobs(40, 5),
    "cosine": generate_blobs(40, 3),
    "great_circle": generate_blobs(40),
    "precomputed": compute_squared_similarity(X),
    "levenshtein": ["cat", "cart", "<b>", "dog", "dot", "cat"],
}


def create_finished_run(data=X, **settings):
    run = Run(data, **settings)
    run.advance_until_done()
    return run


def test_clusters_are_drawn_with_the_labels_of_a_data_frame():
    table = pd.DataFrame(X, columns=["mass", "size"], index=[f"item {n}" for n in range(60)])
    model = AffinityPropagation().fit(table)
    figure = plot_clusters(model, table)
    rings = figure.data[-1]
    np.testing.assert_allclose(np.c_[rings.x, rings.y], X[model.cluster_centers_indices_])
    assert list(rings.hovertext) == list(table.index[model.cluster_centers_indices_])
    assert figure.layout.xaxis.title.text == "mass"


def test_trajectories_have_the_exemplar_counts_of_the_dense_oracle():
    run = create_finished_run(preference=-60, damping=0.7, noise=0)
    dense, expected_counts = FreyDueck(compute_squared_similarity(X)), []
    for _ in range(run.iteration):
        dense.step(-60, 0.7)
        expected_counts.append(int((np.diag(dense.A + dense.R) > 0).sum()))
    (counts,) = plot_trajectories(run).select_traces({"name": "exemplars"})
    assert list(counts.customdata[: run.iteration]) == expected_counts


@pytest.mark.parametrize(
    ("algorithm", "backend_label", "trace_name"),
    [("tree", "kd-tree", "evaluated"), ("neighbors", "neighbour lists", "entries read")],
)
def test_pruning_names_the_backend_and_plots_its_counters(algorithm, backend_label, trace_name):
    run = Run(X, algorithm=algorithm, leaf_size=4)
    steps = [run.step() for _ in range(10)]
    figure = plot_pruning(run)
    rho, alpha = figure.select_traces({"name": trace_name})
    assert list(rho.y) == [step.pruning.rho.pairs_computed for step in steps]
    assert list(alpha.y) == [step.pruning.alpha.pairs_computed for step in steps]
    assert backend_label in figure.layout.title.text and run.iteration == 10


@pytest.mark.parametrize("affinity", INPUTS)
def test_every_kind_of_data_is_drawn_without_the_app_theme(affinity):
    data = INPUTS[affinity]
    run = create_finished_run(data, affinity=affinity)
    model = AffinityPropagation(affinity=affinity).fit(data)
    for figure in (plot_clusters(model, data), plot_trajectories(run, [0]), plot_pruning(run)):
        assert figure.data and "var(--" not in figure.to_json()
    animation = animate_run(run, title="<b>")
    assert html.escape(animation.page) in animation._repr_html_()
    assert "<h1>&lt;b&gt;</h1>" in animation.page


def test_misuse_names_its_cause():
    with pytest.raises(ValueError, match="advance_until_done"):
        plot_trajectories(Run(X))
    with pytest.raises(ValueError, match="record=True"):
        animate_run(create_finished_run(record=False))
    with pytest.raises(ValueError, match="60 rows"):
        plot_clusters(AffinityPropagation().fit(X), X[:5])


@pytest.mark.slow
def test_the_functions_import_no_streamlit():
    code = (
        "import sys; from dtap_ui.plots import plot_clusters; "
        "from dtap_ui.export import animate_run; sys.exit('streamlit' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=PROJECT_ROOT).returncode == 0


@pytest.mark.slow
def test_the_example_notebook_runs_and_displays_its_figures():
    notebook = nbformat.read(PROJECT_ROOT / "docs" / "example.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(PROJECT_ROOT), timeout=600)
    outputs = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert sum("application/vnd.plotly.v1+json" in output for output in outputs) == 3
    assert sum(output.get("text/html", "").startswith("<iframe") for output in outputs) == 1
