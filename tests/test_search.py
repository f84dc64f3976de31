import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info, threadpool_limits

from lavasp import EvolutionSearchCV, InputError, Range, STDPClassifier
from lavasp.optimisers import OPTIMISERS, Budget
from lavasp.search import splits

SMALL = {"population": 6, "generations": 2, "random_state": 0}


@pytest.fixture(scope="module")
def small(demo):
    return demo.X[:45, :, :96], demo.y[:45]


class Spy(KNeighborsClassifier):
    fitted = []  # noqa: RUF012

    def fit(self, X, y):
        Spy.fitted.append(set(X[:, 0]))
        return super().fit(X, y)


@pytest.mark.parametrize("method", OPTIMISERS)
def test_optimiser_finds_the_bottom_of_a_bowl(method):
    best = OPTIMISERS[method](lambda x, _: ((x - 0.3) ** 2).sum(axis=1), 4, Budget(30, 100), np.random.default_rng(0))
    np.testing.assert_allclose(best, 0.3, atol=2e-3)


def test_result_depends_on_the_seed_alone(small):
    one, two = (EvolutionSearchCV(STDPClassifier(), **SMALL, cv=3, n_jobs=n).fit(*small) for n in (1, 3))
    assert one.n_candidates_ == 12
    assert one.cv_results_["params"] == two.cv_results_["params"]
    assert one.best_score_ == two.best_score_ == one.cv_results_["mean_test_score"][one.best_index_]
    np.testing.assert_array_equal(one.network_.synapses.weight, two.network_.synapses.weight)


def test_shortcuts_leave_the_search_as_plain_fits_would_make_it(small):
    space = {**STDPClassifier().default_search_space(), "encoder_factor": [0.5, 1.0]}
    quick, plain = (
        EvolutionSearchCV(STDPClassifier(), space, population=6, generations=4, scoring=scoring, random_state=0)
        .fit(*small)
        .cv_results_
        for scoring in (None, STDPClassifier.score)
    )
    whole = quick["n_splits_run"] == plain["n_splits_run"]
    assert 6 < whole.sum() < 24
    assert quick["params"] == plain["params"]
    np.testing.assert_array_equal(quick["mean_test_score"][whole], plain["mean_test_score"][whole])


def test_paper_protocol_keeps_trials_unseen_and_labels_its_score():
    X, y, Spy.fitted = np.arange(60.0)[:, None], np.arange(60) % 3, []
    search = EvolutionSearchCV(Spy(), {"n_neighbors": (1, 3)}, protocol="paper", **SMALL).fit(X, y)
    *searched, refitted = Spy.fitted
    assert (len(set.union(*searched)), len(refitted), search.n_splits_) == (42, 60, 60)
    assert "the search saw" in search.best_score_label_
    assert search.unseen_score_ < 0.5


def test_paper_fitness_is_half_test_accuracy():
    folds = splits.paper_folds(np.arange(60) % 3, None, np.random.default_rng(0))
    assert sum(fold.weight for fold in folds) == pytest.approx(1)
    assert sum(fold.weight for fold in folds if len(fold.test) == 18) == pytest.approx(0.5)


def test_no_group_is_on_both_sides():
    y, groups, rng = np.arange(90) % 3, np.arange(90) // 10, np.random.default_rng(0)
    for fold in splits.paper_folds(y, groups, rng) + splits.cross_validation_folds(y, groups, 5, rng):
        assert not set(groups[fold.train]) & set(groups[fold.test])


def test_any_estimator_and_pipelines_can_be_searched(small):
    search = EvolutionSearchCV(KNeighborsClassifier(), {"n_neighbors": Range(1, 30, log=True)}, **SMALL)
    assert cross_val_score(search, *load_iris(return_X_y=True), cv=2).mean() > 0.9
    pipeline = make_pipeline(FunctionTransformer(), STDPClassifier())
    assert "stdpclassifier__n_hidden" in EvolutionSearchCV(pipeline, **SMALL, cv=2).fit(*small).best_params_


def test_progress_goes_to_standard_error(small, capsys):
    EvolutionSearchCV(STDPClassifier(), **SMALL, cv=2, progress=True).fit(*small)
    printed = capsys.readouterr()
    assert (printed.out, "12/12" in printed.err) == ("", True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search_space": {"n_hiden": (1, 2)}}, "Did you mean 'n_hidden'"),
        ({"search_space": {"n_hidden": (0.5, 2)}}, "n_hidden"),
        ({"search_space": {"n_hidden": (9, 2)}}, "low <= high"),
        ({"population": 3}, "at least 6"),
        ({"cv": 1}, "cv"),
    ],
)
def test_bad_settings_are_named(small, settings, message):
    with pytest.raises(InputError, match=message):
        EvolutionSearchCV(STDPClassifier(), **settings).fit(*small)


def test_own_parameters_win_unless_clearly_beaten():
    X, y = load_iris(return_X_y=True)
    good, bad = (
        EvolutionSearchCV(KNeighborsClassifier(own), {"n_neighbors": (3, 100)}, confirm=True, **SMALL).fit(X, y)
        for own in (7, 120)
    )
    assert good.best_params_ == {"n_neighbors": 7}
    assert bad.cv_results_["params"][0] == {"n_neighbors": 120} != bad.best_params_


def test_blas_keeps_to_one_thread_in_a_search_and_is_then_restored():
    def blas_threads(*_):
        return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    with threadpool_limits(2):
        search = EvolutionSearchCV(KNeighborsClassifier(), {"p": (1, 2)}, scoring=blas_threads, n_jobs=2, cv=2, **SMALL)
        assert search.fit(*load_iris(return_X_y=True)).best_score_ == 1
        assert blas_threads() == 2
