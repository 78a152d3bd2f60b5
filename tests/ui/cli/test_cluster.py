import io
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AffinityPropagation
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import haversine_distances

from dtap_ui.cli import main
from dtap_ui.cli.output import write_outputs

ROOT = Path(__file__).parents[3]
X, TRUE_LABELS = make_blobs(90, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)


@pytest.fixture(autouse=True)
def blobs_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [f"Zoë {row}" for row in range(len(X))]
    frame = pd.DataFrame({"name": names, "a": X[:, 0], "b": X[:, 1], "label": TRUE_LABELS})
    frame.to_csv("blobs.csv", index=False)


@pytest.fixture
def run_cluster(capsys):
    def run_command(*argv):
        status = main(["cluster", *argv])
        stdout, stderr = capsys.readouterr()
        return status, pd.read_csv(io.StringIO(stdout)) if stdout else None, stderr

    return run_command


def spawn_cluster(*argv, setup_code="", **popen_options):
    code = f"import sys; from dtap_ui.cli import main; {setup_code}\nsys.exit(main())"
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "ascii"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", code, "cluster", *argv]
    return subprocess.Popen(command, env=environment, **pipes, **popen_options)


def test_defaults_recover_the_blobs_and_report_the_selection(run_cluster):
    status, table, stderr = run_cluster("blobs.csv")
    assert status == 0
    assert " ".join(table) == (
        "name a b label cluster exemplar is_exemplar cluster_name exemplar_name distance"
    )
    assert len(set(zip(table.cluster, TRUE_LABELS, strict=True))) == table.is_exemplar.sum() == 3
    assert table.is_exemplar[table.exemplar].all()
    assert "'a' and 'b'" in stderr and "3 clusters" in stderr and "ARI 1.000" in stderr


def test_explicit_parameters_match_scikit_learn(run_cluster):
    reference = AffinityPropagation(
        preference=-10, damping=0.9, convergence_iter=50, max_iter=900
    ).fit(X)
    settings = "-p -1e1 --damping 0.9 --convergence-iter 50 --max-iter 900 --no-polish -q"
    _, table, stderr = run_cluster("blobs.csv", *settings.split())
    assert table.cluster.tolist() == reference.labels_.tolist()
    assert stderr == "Left out (class labels): 'label'.\n"


def test_clusters_option_gives_the_exact_count(run_cluster):
    assert run_cluster("blobs.csv", "--clusters", "5")[1].cluster.nunique() == 5


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (
            "word,n\ncolour,1\ncolor,9\ncolors,4\nzebra,2\nzebras,8\nzebu,3\n",
            "--text word --text-similarity edit -p -4",
        ),
        ("lat,lon\n0,179\n0,-179\n1,180\n0,1\n0,-1\n1,0\n", ""),
        ("a,b\n1,0\n50,1\n9,0.1\n0,1\n1,50\n0.1,9\n", "--metric cosine"),
        ("from,to,d\na,b,1\nb,c,1\nd,e,1\ne,f,1\nc,d,9\n", "--edges distances -p -5"),
        (
            "\n".join(
                ",".join(str(abs(a - b)) for a in (0, 1, 2, 20, 21, 22))
                for b in (0, 1, 2, 20, 21, 22)
            ),
            "--matrix distances",
        ),
    ],
)
def test_other_table_kinds_are_clustered(run_cluster, content, options):
    Path("t.csv").write_text(content)
    assert run_cluster("t.csv", *options.split())[1].cluster.tolist() == [0, 0, 0, 1, 1, 1]


def test_weights_and_preferences_reach_the_estimator(run_cluster):
    Path("t.csv").write_text("x,w,p\n0,1,-90\n1.5,1,-90\n2,50,-99\n3,1,-50\n")
    assert set(run_cluster("t.csv", "-c", "x", "--weights", "w", "-p", "-99")[1].exemplar) == {2}
    assert set(run_cluster("t.csv", "-c", "x", "--preferences", "p")[1].exemplar) == {3}


def test_output_files_are_written(run_cluster):
    status, table, _ = run_cluster("blobs.csv", "-o", "out.csv", "--summary", "summary.csv")
    assert (status, table) == (0, None)
    assert len(pd.read_csv("out.csv")) == 90
    assert pd.read_csv("summary.csv")["size"].tolist() == [30, 30, 30]
    assert sorted(os.listdir()) == ["blobs.csv", "out.csv", "summary.csv"]


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        ("absent.csv", "No such file"),
        (".", "directory"),
        ("blobs.csv -c a,c", "no column 'c'"),
        ("blobs.csv --damping 1", "--damping"),
        ("blobs.csv -k 2 -p -3", "not allowed"),
        ("blobs.csv --metric nonsense", "nonsense"),
        ("blobs.csv --encoding ascii", "(--encoding)"),
        ("blobs.csv --summary blobs.csv", "the input file"),
        ("blobs.csv --summary nowhere/s.csv", "directory does not exist"),
        ("blobs.csv --summary s.xlsx", "CSV"),
        ("blobs.csv --report r.pdf", "HTML"),
        ("blobs.csv -k 2 --groups 3", "exceeds the cluster count"),
    ],
)
def test_error_is_one_line_and_preserves_existing_output(run_cluster, argv, cause):
    Path("out.csv").write_text("old")
    status, _, stderr = run_cluster(*argv.split(), "-q", "-o", "out.csv", "--classes", "label")
    assert status != 0
    assert stderr.startswith("dtap: error: ") and stderr.count("\n") == 1 and cause in stderr
    assert Path("out.csv").read_text() == "old"


def test_interrupted_write_leaves_no_partial_file():
    def iter_until_interrupt():
        yield b"half"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_outputs({Path("whole.csv"): [b"whole"], Path("half.csv"): iter_until_interrupt()})
    assert os.listdir() == ["blobs.csv"]


@pytest.mark.slow
def test_pipeline_writes_utf8_without_streamlit():
    with open("blobs.csv") as source:
        process = spawn_cluster("-", setup_code="sys.modules['streamlit'] = None", stdin=source)
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    assert stdout.decode().splitlines()[1].startswith("Zoë 0,")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_sigint_terminates_a_fit_without_a_traceback():
    np.save("large.npy", np.random.default_rng(0).random((200_000, 3)))
    restore_handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with spawn_cluster("large.npy", "-o", "out.csv", setup_code=restore_handler) as process:
        try:
            assert b"200,000 rows" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT
    assert sorted(os.listdir()) == ["blobs.csv", "large.npy"]


@pytest.mark.parametrize(
    "option",
    [
        *("--clusters=0", "--clusters=2.5", "--preference=nan", "--preference=inf"),
        *("--preference=auto", "--preference-quantile=2", "--damping=high", "--noise=-1"),
        *("--max-iter=0", "--convergence-iter=1.5", "--leaf-size=0", "--header=-1"),
        *("--schedule=fast", "--algorithm=ball", "--groups=0", "--representatives=0"),
    ],
)
def test_invalid_option_value_is_a_usage_error_before_the_file_is_read(run_cluster, option):
    status, _, stderr = run_cluster("absent.csv", option)
    assert status == 2
    assert all(part in stderr for part in option.split("="))


def test_start_is_the_suggestion_if_it_is_clear_and_otherwise_the_median(run_cluster):
    points, _ = make_blobs(900, centers=[(0, 0), (12, 0), (0, 12)], random_state=0)
    np.save("blobs.npy", points)
    np.save("uniform.npy", np.random.default_rng(0).random((300, 2)))
    _, table, stderr = run_cluster("blobs.npy")
    assert table.cluster.nunique() == 3 and "suggested count: 3 clusters" in stderr
    assert run_cluster("blobs.npy", "--clusters", "auto")[1].equals(table)
    _, table, stderr = run_cluster("uniform.npy")
    assert "median preference" in stderr
    assert run_cluster("uniform.npy", "--preference", "median")[1].equals(table)
    assert "not a clear choice" in run_cluster("uniform.npy", "-k", "auto")[2]


def test_groups_merge_clusters_and_reach_the_summary(run_cluster):
    _, table, _ = run_cluster("blobs.csv", "-k", "7", "--groups", "3", "--summary", "s.csv")
    assert len(set(zip(table.group, TRUE_LABELS, strict=True))) == table.group.nunique() == 3
    assert pd.read_csv("s.csv").group[table.cluster].tolist() == table.group.tolist()


def test_representatives_are_reported(run_cluster):
    _, table, stderr = run_cluster("blobs.csv", "-k", "3", "--representatives", "30")
    assert "among 30 representatives" in stderr and table.cluster.nunique() == 3
    assert "representatives" not in run_cluster("blobs.csv", "--representatives", "all")[2]


@pytest.mark.parametrize("options", [[], ["-k", "2"]])
def test_minus_infinity_bars_a_row_without_dropping_it(run_cluster, options):
    Path("t.csv").write_text("x,p\n0,-9\n1,-inf\n2.5,-9\n20,-inf\n21,-inf\n22,-9\n")
    _, table, _ = run_cluster("t.csv", "--preferences", "p", *options)
    assert table.exemplar.tolist() == [0, 0, 0, 5, 5, 5]


def test_positive_costs_as_preferences_are_named_as_the_cause(run_cluster):
    pd.read_csv("blobs.csv").assign(cost=50).to_csv("t.csv", index=False)
    assert "give it a minus sign" in run_cluster("t.csv", "--preferences", "cost", "-q")[2]


@pytest.mark.parametrize("metric", ["haversine", "great_circle"])
def test_great_circle_metrics_take_degrees(run_cluster, metric):
    degrees = np.random.default_rng(0).uniform((-60, -180), (60, 180), (80, 2))
    pd.DataFrame(degrees[:, ::-1], columns=["lon", "lat"]).to_csv("t.csv", index=False)
    _, table, _ = run_cluster("t.csv", "--metric", metric)
    radians = np.radians(degrees)
    kilometres = 6371 * haversine_distances(radians, radians[table.is_exemplar])
    assert table.cluster.tolist() == kilometres.argmin(axis=1).tolist()
    np.testing.assert_allclose(table.distance, kilometres.min(axis=1), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_reported_preference_restates_a_weighted_run(run_cluster, metric):
    weights = np.random.default_rng(0).integers(100, 900, len(X))
    pd.read_csv("blobs.csv").assign(w=weights).to_csv("t.csv", index=False)
    options = ("t.csv", "--weights", "w", "--metric", metric, "-p")
    _, table, stderr = run_cluster(*options, "median")
    preference = re.search(r"at preference (\S+);", stderr)[1]
    assert run_cluster(*options, preference)[1].exemplar.equals(table.exemplar)


def test_saved_model_assigns_the_fitted_rows_and_the_report_is_written(run_cluster, capsys):
    _, table, _ = run_cluster("blobs.csv", "--save-model", "m.json", "--report", "r.html")
    assert "3 clusters of 90 rows" in Path("r.html").read_text(encoding="utf-8")
    pd.read_csv("blobs.csv")[::-7].to_csv("new.csv", index=False)
    assert main(["assign", "m.json", "new.csv", "-o", "out.csv"]) == 0
    assert "Assigned 13 rows to 3 clusters" in capsys.readouterr().err
    assert pd.read_csv("out.csv").cluster_name.tolist() == table.cluster_name[::-7].tolist()
    assert main(["assign", "m.json", "new.csv", "-o", "m.json"]) == 1
    assert main(["assign", "new.csv", "new.csv"]) == 1
    assert "not a model" in capsys.readouterr().err


@pytest.mark.slow
def test_small_numeric_table_imports_no_slow_module_that_it_does_not_use():
    Path("t.csv").write_text("a,b\n0,1\n1,0\n1.5,1\n9,9\n8,9.5\n9,7\n")
    modules = dict.fromkeys(["sklearn", "plotly", "scipy.sparse", "joblib"])
    process = spawn_cluster("t.csv", setup_code=f"sys.modules.update({modules})")
    stderr = process.communicate()[1]
    assert process.returncode == 0, stderr
