"""The scikit-learn interface."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm.auto import tqdm

from dtap_core.arrays import InputData, Ints, RandomSeed
from dtap_core.run.run import Run
from dtap_core.similarity.factory import Affinity, create_similarity, expects_objects, read_objects
from dtap_core.validation import validate_parameter


class ClusterCountWarning(UserWarning):
    """Local search ran despite `polish=False`, because the messages did not give `n_clusters`."""


class AffinityPropagation(ClusterMixin, BaseEstimator):
    """Affinity propagation (Frey and Dueck, 2007) with no N×N matrix.

    Parameters
    ----------
    damping : float in [0, 1) or "auto", default="auto"
        The weight of a message's previous value in its update. "auto" selects it from the expected
        cluster size, and changes it on oscillation. A number selects the textbook algorithm: under
        the classic schedule, automatic `noise` is then 0 and rows are not merged.
    max_iter : int or "auto", default="auto"
        The maximum number of iterations.
    convergence_iter : int or "auto", default="auto"
        The number of iterations with unchanged exemplars that means convergence.
    copy : bool, default=True
        Accepted for compatibility with scikit-learn. X is never modified.
    preference : float, array-like of shape (n_samples,) or None, default=None
        An exemplar's term in the net similarity: higher values give more clusters, and −inf bars a
        row. None is the median similarity. If most rows repeat, so that the median is the highest
        similarity, automatic `damping` uses the median of the lower ones.
    affinity : str or callable, default="euclidean"
        "euclidean" (minus the squared distance), "cosine", "geographic" (latitude and longitude in
        degrees; minus the squared chord in km), "great_circle" (the same input; minus the distance
        in km), "levenshtein" (on strings), one of scikit-learn's metrics (minus the distance), a
        function of two rows that returns their similarity, or "precomputed" (a dense or sparse
        matrix, in which a missing or −inf entry forbids a link).
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the noise, and the jitter that breaks exact ties.
    noise : float in [0, 1] or "auto", default="auto"
        Where ρ would change sign, its previous value gets a random weight of up to `noise`.
    schedule : {"classic", "rho"}, default="classic"
        Damp R and A, as Frey and Dueck do, or only ρ, which needs no history.
    polish : bool, default=True
        Whether to finish with add, drop and swap moves that raise the net similarity. Up to 5,000
        points (2,000 with `n_clusters`), no single move improves the result; above that, the
        candidates are sampled.
    n_jobs : int or None, default=None
        The number of threads; None uses every core. The result does not depend on it.
    algorithm : {"auto", "tree", "neighbors"}, default="auto"
        The backend that prunes pairs. The messages do not depend on it.
    merge_duplicates : bool or "auto", default="auto"
        Whether to run duplicate rows as one weighted point. They share a cluster either way.
    leaf_size : int or "auto", default="auto"
        Points per leaf of the tree. "auto" is 32; 64 from 50,000 points; 128 from 500,000.
    preference_quantile : float in [0, 1] or None, default=None
        The preference as a quantile of the similarities.
    n_clusters : int, "auto", "auto_if_clear" or None, default=None
        End on exactly this many clusters. Messages pass once, at the preference where the
        preference path has this count; per-row preferences keep their differences. "auto" takes
        the path's suggestion. "auto_if_clear" takes it only if it is clear, and is otherwise None.
    n_representatives : int, "auto" or None, default="auto"
        Pass messages among this many rows, each weighted by the rows nearest to it, and then finish
        on all rows. None is all rows. "auto" selects representatives where `damping` is "auto" and
        both the input and its clusters are large.

    Attributes
    ----------
    cluster_centers_indices_ : ndarray of shape (n_clusters,)
        The exemplars' row indices, ascending.
    cluster_centers_ : ndarray or sparse matrix
        Those rows of X. Absent if `affinity` is "precomputed".
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster.
    n_iter_ : int
        The number of iterations run.
    converged_ : bool
        Whether the run converged.
    net_similarity_ : float
        The exemplars' preferences plus every other row's similarity to its exemplar.
    preference_ : float or ndarray of shape (n_samples,)
        The preference used.
    damping_, noise_ : float
        The final values.
    finished_by_moves_ : bool
        Whether the messages gave another count than `n_clusters`, so that local search reached it.
    n_representatives_ : int or None
        The number of representatives, or None if messages passed among all rows.
    suggestion_ : Suggestion or None
        The suggested count, whether it is clear, and why; None unless `n_clusters` asked for it.
    """

    def __init__(
        self,
        *,
        damping: float | str = "auto",
        max_iter: int | str = "auto",
        convergence_iter: int | str = "auto",
        copy: bool = True,
        preference: ArrayLike | None = None,
        affinity: Affinity = "euclidean",
        verbose: bool = False,
        random_state: RandomSeed = 0,
        noise: float | str = "auto",
        schedule: str = "classic",
        polish: bool = True,
        n_jobs: int | None = None,
        algorithm: str = "auto",
        merge_duplicates: bool | str = "auto",
        leaf_size: int | str = "auto",
        preference_quantile: float | None = None,
        n_clusters: int | str | None = None,
        n_representatives: int | str | None = "auto",
    ) -> None:
        self.damping = damping
        self.max_iter = max_iter
        self.convergence_iter = convergence_iter
        self.copy = copy
        self.preference = preference
        self.affinity = affinity
        self.verbose = verbose
        self.random_state = random_state
        self.noise = noise
        self.schedule = schedule
        self.polish = polish
        self.n_jobs = n_jobs
        self.algorithm = algorithm
        self.merge_duplicates = merge_duplicates
        self.leaf_size = leaf_size
        self.preference_quantile = preference_quantile
        self.n_clusters = n_clusters
        self.n_representatives = n_representatives

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: InputData, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features), or a sequence
            The data: a square matrix if `affinity` is "precomputed", strings if it is
            "levenshtein", and rows or any objects if it is a function.
        y : ignored
            Accepted for compatibility with scikit-learn.
        sample_weight : array-like of shape (n_samples,) or None
            Multiplies each row's similarities, as repeating the row would.

        Returns
        -------
        self
        """
        settings = {name: getattr(self, name) for name in _PARAMETER_NAMES}
        for name in ("copy", "verbose", "polish"):  # `Run` validates the other parameters
            validate_parameter(name, settings.pop(name))
        data = self._validate_input(X, reset=True)
        run = Run(data, sample_weight=sample_weight, record=False, **settings)
        with _show_progress() if self.verbose else nullcontext() as update_progress:
            run.advance_until_done(after_iteration=update_progress)
        clustering = run.finish(self.polish)

        self.cluster_centers_indices_, self.labels_ = clustering.exemplars, clustering.labels
        self.net_similarity_ = clustering.net_similarity
        self.n_iter_, self.converged_ = run.iteration, run.converged
        self.preference_, self.damping_, self.noise_ = run.preference, run.damping, run.noise
        self.finished_by_moves_ = run.n_clusters not in (None, len(run.exemplars))
        self.n_representatives_, self.suggestion_ = run.n_representatives, run.suggestion
        self.__dict__.pop("cluster_centers_", None)  # from an earlier fit
        if self.affinity != "precomputed":
            self.cluster_centers_ = data[clustering.exemplars]
            # Only for parameters that were estimated from X, such as a covariance.
            self._fitted_similarity = run.problem.row_similarity.select_rows(np.arange(1))
        if not run.converged:
            warnings.warn(run.advice, ConvergenceWarning, stacklevel=2)
        if self.finished_by_moves_ and not self.polish:
            message = (
                f"The messages gave {len(run.exemplars):,} exemplars, so local search ran despite "
                f"polish=False, to end on n_clusters={run.n_clusters:,}."
            )
            warnings.warn(message, ClusterCountWarning, stacklevel=2)
        return self

    def predict(self, X: InputData) -> Ints:
        """Assign new rows to their most similar exemplars.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features), or a sequence
            Data of the same kind as in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Each row's cluster, or −1 if its link to every exemplar is forbidden.
        """
        check_is_fitted(self)
        if self.affinity == "precomputed":
            raise ValueError("predict requires rows to compare; got affinity='precomputed'.")
        data = self._validate_input(X, reset=False)
        if issparse(data) != issparse(self.cluster_centers_):
            data = data.toarray() if issparse(data) else csr_array(data)
        queries = create_similarity(data, self.affinity)
        centers = create_similarity(self.cluster_centers_, self.affinity)
        labels = self._fitted_similarity.find_most_similar(centers, queries)
        labels[queries.empty_rows] = -1
        return labels

    def _validate_input(self, X: Any, reset: bool) -> Any:
        """Check X's shape and feature names. `create_similarity` checks the values, by row."""
        if expects_objects(X, self.affinity):
            if reset:
                for name in ("feature_names_in_", "n_features_in_"):  # from an earlier fit
                    self.__dict__.pop(name, None)
            return read_objects(X, self.affinity)
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(float), np.nan)
        # `validate_data` would return such an array unchanged, which is slow for a small fit.
        is_float_table = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size > 0
        if is_float_table and reset and not hasattr(self, "feature_names_in_"):
            self.n_features_in_ = X.shape[1]
            return X
        options = {"accept_sparse": "csr", "ensure_all_finite": False}
        return validate_data(self, X, reset=reset, skip_check_array=is_float_table, **options)


# `get_params` inspects the signature on every call, which is a noticeable part of a small fit.
_PARAMETER_NAMES = tuple(AffinityPropagation().get_params())


@contextmanager
def _show_progress() -> Iterator[Callable[[Run], None]]:
    """Open a progress bar, and yield the `after_iteration` callback that updates it."""
    with tqdm(desc="Passing messages", unit=" iterations") as bar:

        def update_progress(run: Run) -> None:
            bar.set_postfix_str(f"{len(run.exemplars):,} exemplars, {run.status}", refresh=False)
            bar.update()

        yield update_progress


def affinity_propagation(
    S: InputData,
    *,
    return_n_iter: bool = False,
    affinity: Affinity = "precomputed",
    sample_weight: ArrayLike | None = None,
    **settings: Any,
) -> tuple[Ints, Ints] | tuple[Ints, Ints, int]:
    """Cluster a similarity matrix, like scikit-learn's function of the same name.

    Parameters
    ----------
    S : array-like or sparse matrix of shape (n_samples, n_samples)
        The similarities; or the data, if `affinity` is not "precomputed".
    return_n_iter : bool
        Whether to return the number of iterations too.
    affinity : str or callable
        As for `AffinityPropagation`.
    sample_weight : array-like of shape (n_samples,) or None
        The weight of each row.
    **settings
        Other parameters of `AffinityPropagation`.

    Returns
    -------
    cluster_centers_indices : ndarray of shape (n_clusters,)
        The exemplars' row indices.
    labels : ndarray of shape (n_samples,)
        Each row's cluster.
    n_iter : int
        Only with `return_n_iter`.
    """
    model = AffinityPropagation(affinity=affinity, **settings).fit(S, sample_weight=sample_weight)
    result = (model.cluster_centers_indices_, model.labels_)
    return (*result, model.n_iter_) if return_n_iter else result
