"""The manual's code examples run, and its relative links resolve."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.app_server import DTAP_COMMAND

PROJECT_ROOT = Path(__file__).parents[1]
PAGE_TEXTS = {
    path: path.read_text("utf-8")
    for path in [PROJECT_ROOT / "README.md", *sorted(PROJECT_ROOT.glob("docs/*.md"))]
}
EXAMPLES = {
    f"{page.stem}-{index}": code
    for page, text in PAGE_TEXTS.items()
    for index, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.DOTALL), 1)
}


def convert_to_anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_example_runs(name):
    exec(compile(EXAMPLES[name], name, "exec"), {})


@pytest.mark.parametrize("page", PAGE_TEXTS, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGE_TEXTS[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in map(convert_to_anchor, headings)


def test_core_imports_no_ui_package():
    for source in (PROJECT_ROOT / "dtap_core").rglob("*.py"):
        imported_packages = re.findall(
            r"^\s*(?:from|import) (\w+)", source.read_text("utf-8"), re.MULTILINE
        )
        assert not {"streamlit", "plotly", "dtap_ui"} & set(imported_packages), source


@pytest.mark.slow
def test_tutorial_commands_give_the_results_that_it_describes(tmp_path):
    text = PAGE_TEXTS[PROJECT_ROOT / "docs" / "tutorial.md"]
    new_rows = re.findall(r"^    (\S+,\S+)$", text, re.MULTILINE)
    (tmp_path / "new-penguins.csv").write_text("\n".join(new_rows), "utf-8")
    shutil.copytree(PROJECT_ROOT / "datasets", tmp_path / "datasets")
    outputs = [
        subprocess.check_output([*DTAP_COMMAND, *arguments.split()], cwd=tmp_path)
        for arguments in re.findall(r"^dtap (.*)", text.replace("\\\n", ""), re.MULTILINE)
    ]
    clustered = pd.read_csv(tmp_path / "clustered.csv")
    assigned = pd.read_csv(io.BytesIO(outputs[-1]))
    members = clustered[clustered.cluster == assigned.cluster[0]]
    assert members.species.tolist() == ["Gentoo"] * 123
    assert assigned.is_far.tolist() == [False, False, True]
