import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from branchwise.features.tfidf import Tfidf
from branchwise.models.linear.svm import fit_svms
from branchwise.support.progress import Deadline

texts = st.lists(st.lists(st.text("abcé1", min_size=3, max_size=6), min_size=1, max_size=6).map(" ".join), min_size=2)


@given(texts)
def test_tfidf_gives_scikit_learns_similarities(texts):
    ours = Tfidf.fit(texts, characters=True).vectors(texts)
    kinds = [{"ngram_range": (1, 2)}, {"ngram_range": (3, 5), "analyzer": "char_wb"}]
    theirs = sparse.hstack([TfidfVectorizer(sublinear_tf=True, **kind).fit_transform(texts) for kind in kinds])
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


def test_a_word_processors_punctuation_changes_no_feature():
    typed = ["women's 3-pack", '"best" tea']
    tfidf = Tfidf.fit(typed, characters=True)
    assert (tfidf.vectors(typed) != tfidf.vectors(["women\u2019s 3\u2013pack", "\u201cbest\u201d tea"])).nnz == 0


def test_svm_reaches_liblinears_solution():
    rng = np.random.default_rng(0)
    vectors = sparse.random_array((300, 60), density=0.1, format="csr", dtype=np.float32, rng=rng)
    truth = vectors @ rng.normal(size=(60, 3)) > 0.5
    positive, unknown = sparse.csc_array(truth), sparse.csc_array(truth.shape, dtype=bool)
    weights, biases = fit_svms(vectors, positive, unknown, c=0.5, epochs=60, prune=0, seed=0, deadline=Deadline())
    for node in range(3):
        # The two pull the bias towards different values, which moves the solution a little.
        expected = (
            LinearSVC(C=0.5, tol=1e-6).fit(vectors.toarray(), truth[:, node]).decision_function(vectors.toarray())
        )
        np.testing.assert_allclose((vectors @ weights).toarray()[:, node] + biases[node], expected, atol=0.1)
