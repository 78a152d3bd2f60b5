import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtap_ui.data.dataset import Dataset
from dtap_ui.export.profiles import ClusterProfiles, get_shared_profiles
from dtap_ui.export.report import render_report
from dtap_ui.export.results import build_cluster_summary, build_clustered_table
from dtap_ui.tables import Selection, parse_table, to_dataset

MARKUP = "</script><img src=x onerror=alert(1)>$title"


@given(st.integers(0, 1000), st.integers(2, 6))
def test_traits_match_pandas_group_means(seed, cluster_count):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(generator.normal(size=(40, 3)) * [1, 50, 1e4], columns=[*"abc"])
    table["kind"] = pd.Categorical(generator.choice([*"xyz"], 40))
    labels = np.arange(40) % cluster_count
    dataset = Dataset(title="", X=np.zeros((40, 1)), feature_table=table)
    traits = ClusterProfiles(dataset, labels, np.arange(cluster_count)).traits.rank_traits(1, 3)

    features = pd.get_dummies(table, prefix_sep=": ", dtype=float)
    means = features[labels == 1].mean()
    scores = (means - features.mean()) / features.std(ddof=0)
    strengths = scores.abs()[(scores > 1e-9) | scores.index.isin([*"abc"])]
    assert [abs(trait.score) for trait in traits] == pytest.approx(strengths.nlargest(3).tolist())
    for trait in traits:
        assert trait.cluster_mean == pytest.approx(means[trait.feature])
        assert trait.overall_mean == pytest.approx(features[trait.feature].mean())


def test_a_cluster_across_the_antimeridian_has_its_mean_longitude_there():
    table = pd.DataFrame({"latitude": [0.0, 0, 0], "longitude": [178.0, -176, 20]})
    dataset = Dataset(title="", X=table.to_numpy(), affinity="geographic", feature_table=table)
    profiles = ClusterProfiles(dataset, np.array([0, 0, 1]), np.array([0, 2]))
    assert profiles.traits.rank_traits(0, 1)[0].cluster_mean == pytest.approx(-179)


def test_sentences_are_named_by_distinctive_words():
    texts = np.array(
        [f"please help with the {topic} issue {k}" for topic in ("refund", "login") for k in "abc"]
    )
    dataset = Dataset(title="", X=np.zeros((6, 1)), texts=texts)
    profiles = ClusterProfiles(dataset, np.repeat([0, 1], 3), np.array([0, 3]))
    assert profiles.suggested_names == ["refund", "login"]


def test_suggested_names_are_distinct():
    table = pd.DataFrame({"mass": [1.0, 2, 3, 4, 100, 101, 102, 103]})
    dataset = Dataset(title="", X=table.to_numpy(), feature_table=table)
    profiles = ClusterProfiles(dataset, np.arange(8) // 2, np.arange(0, 8, 2))
    assert profiles.suggested_names == ["low mass", "low mass (2)", "high mass", "high mass (2)"]


@pytest.fixture
def towns():
    content = f"name,x,y\n{MARKUP},0,0\nB,3,4\nC,0,1\nD,100,0\nE,100,2\n"
    selection = Selection(columns=("x", "y"), standardize=False, names="name")
    dataset = to_dataset(parse_table("t.csv", content.encode()), selection)
    return dataset, np.array([0, 0, 0, 1, 1]), np.array([0, 3])


def test_members_are_sorted_by_distance(towns):
    profiles = ClusterProfiles(*towns)
    assert profiles.sort_rows(profiles.find_member_rows(0)).tolist() == [0, 2, 1]
    assert profiles.mean_distances.tolist() == [2, 1]


def test_names_distances_and_groups_reach_both_tables(towns):
    options = {"names": ["west", "east"], "groups": np.array([1, 0])}
    table = build_clustered_table(*towns, **options).iloc[:, 6:]
    assert table.to_dict("list") == {
        "cluster_name": ["west"] * 3 + ["east"] * 2,
        "exemplar_name": [MARKUP] * 3 + ["D"] * 2,
        "distance": [0, 5, 1, 0, 2],
        "group": [1, 1, 1, 0, 0],
    }
    summary = build_cluster_summary(*towns, **options)
    assert summary[["cluster_name", "group"]].to_numpy().tolist() == [["west", 1], ["east", 0]]


def test_the_report_escapes_user_text(towns):
    page = render_report(*towns, names=[MARKUP, "east"], settings_summary={MARKUP: MARKUP})
    assert "<img src=x" not in page
    assert "<h3>&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;$title</h3>" in page
    assert "2 clusters of 5 rows; mean distance 1.6 to the exemplar" in page


def test_profiles_are_shared_only_while_a_caller_holds_them():
    dataset = Dataset(title="", X=np.arange(4.0)[:, None])
    labels, exemplars = np.array([0, 0, 1, 1]), np.array([0, 2])
    profiles = get_shared_profiles(dataset, labels, exemplars)
    build_clustered_table(dataset, labels, exemplars)
    assert "row_assignments" in vars(profiles)
    assert get_shared_profiles(dataset, labels.copy(), exemplars) is not profiles
    reference = weakref.ref(profiles)
    del profiles
    assert reference() is None


def test_the_report_names_the_similarity_the_weights_and_the_other_columns():
    table = parse_table("t.csv", b"town,x,y,people\nA,0,1,5\nB,1,3,6\nC,9,7,2\nD,8,9,4\n")
    dataset = to_dataset(table, Selection(columns=("x", "y"), weights="people"))
    page = render_report(dataset, np.array([0, 0, 1, 1]), np.array([0, 2]), settings_summary={})
    assert "clustered by 'x' and 'y', weighted by 'people'." in page
    assert "Not part of the similarity: 'town' and 'people'." in page
    assert "<dd>minus the squared Euclidean distance</dd>" in page
