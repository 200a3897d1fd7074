import pytest
from sklearn.utils.estimator_checks import check_estimator

import protsvm


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [protsvm.OneVsRestSVM(), protsvm.NearestClassMean()], ids=str)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 50
    assert not failed
