"""The time and memory limits of disconnected sessions."""

import time
import weakref
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dtap_ui.data.catalogue import Choice
from dtap_ui.data.dataset import Dataset
from dtap_ui.data.preference_path import compute_path
from dtap_ui.session import retention
from dtap_ui.session.session import Session
from dtap_ui.session.share_link import ShareLink


@pytest.fixture(autouse=True)
def isolated_store(monkeypatch):
    monkeypatch.setattr(retention, "_retained_sessions", {})


def retain_upload(megabytes=1):
    session = Session(ShareLink(Choice("tiny")))
    session.select_own_dataset(Dataset(title="mine", X=np.eye(3)))
    session.drafts["table"] = bytes(megabytes * 10**6)
    session.update_settings(preference=-3.0)
    retention.connect_session(session)
    retention.retain_session(session)
    return session


def resume_token(token):
    session = Session(ShareLink(Choice("tiny")))
    return session if retention.resume_session(session, token, restores_view=True) else None


def advance_clock(monkeypatch, minutes):
    now = time.monotonic() + 60 * minutes
    monkeypatch.setattr(retention, "time", SimpleNamespace(monotonic=lambda: now))
    retention.discard_expired_sessions()


def test_session_is_resumed_once_after_half_an_hour(monkeypatch):
    token = retain_upload().token
    advance_clock(monkeypatch, 31)
    session = resume_token(token)
    assert (session.dataset.title, session.settings.preference) == ("mine", -3.0)
    assert resume_token(token) is None
    assert resume_token("") is None


def test_expired_session_frees_its_data_although_it_is_still_referenced(monkeypatch):
    session = retain_upload()
    token, dataset_reference = session.token, weakref.ref(session.dataset)
    advance_clock(monkeypatch, 46)
    assert (resume_token(token), dataset_reference(), session.drafts) == (None, None, {})


def test_memory_limit_discards_the_oldest_but_an_oversized_session_only_itself(monkeypatch):
    monkeypatch.setattr(retention, "MAX_RETAINED_BYTES", 10 * 10**6)
    sessions = [retain_upload(megabytes) for megabytes in (3, 3, 3, 20)]
    assert [bool(session.drafts) for session in sessions] == [False, True, True, False]
    assert [resume_token(old.token) is not None for old in sessions] == [False, True, True, False]


def test_memory_limit_includes_the_preference_path():
    session = Session(ShareLink(Choice("tiny")))
    session.select_own_dataset(Dataset(title="", X=np.random.default_rng(0).normal(size=(500, 2))))

    def count_retained_bytes():
        retention.retain_session(session)
        return retention._retained_sessions[session.token].byte_count

    initial_bytes = count_retained_bytes()
    path = compute_path(session.dataset)
    assert count_retained_bytes() > initial_bytes + 8 * path.computed_counts.sum()


def test_byte_count_includes_tables_and_text_and_counts_shared_data_once():
    X, table = np.zeros((100_000, 2)), pd.DataFrame({"a": np.zeros(100_000)})
    names = np.array([f"{index:0951}" for index in range(1000)], dtype=object)
    dataset = Dataset(title="", X=X, table=table, names=names)
    expected_bytes = 1_600_000 + 800_000 + 1_000_000
    assert retention.count_bytes([dataset, {"X": X}]) == pytest.approx(expected_bytes, rel=0.02)
