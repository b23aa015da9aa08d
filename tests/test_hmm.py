import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from lipwright.inference.phones import hmm
from lipwright.inference.phones.phone_loop import likeliest_states
from lipwright.inference.phones.phone_model import PhoneModel, allowed_transitions
from lipwright.inference.phones.states import STATE_COUNT

models = st.tuples(st.integers(2, 9), st.integers(2, 130), st.integers(0, 2**32 - 1))


def both_models(states, frames, seed):
    """One random sparse HMM, as our graph and as hmmlearn's, with symbols and their emissions."""
    random = np.random.default_rng(seed)
    transitions = random.random((states, states)) * (random.random((states, states)) < 0.5)
    transitions += np.diag(random.uniform(0.1, 1, states))
    theirs = CategoricalHMM(states, n_features=5, params="t", init_params="", n_iter=1)
    theirs.transmat_ = transitions / transitions.sum(axis=1, keepdims=True)
    theirs.startprob_ = random.dirichlet(np.ones(states))
    theirs.emissionprob_ = random.dirichlet(np.ones(5), states)
    sources, targets = np.nonzero(transitions)
    weights = np.log(theirs.transmat_[sources, targets])
    ours = hmm.Graph(
        np.arange(states), sources, targets, weights, np.log(theirs.startprob_), np.zeros(states)
    )
    symbols = random.integers(5, size=(frames, 1))
    return ours, theirs, symbols, np.log(theirs.emissionprob_.T[symbols[:, 0]])


@given(models)
def test_forward_and_backward_agree_with_hmmlearn(model):
    ours, theirs, symbols, emissions = both_models(*model)
    likelihood, posteriors = theirs.score_samples(symbols)
    both = hmm.forward(ours, emissions) + hmm.backward(ours, emissions)
    assert np.logaddexp.reduce(both, axis=1) == pytest.approx(likelihood)
    assert softmax(both, axis=1) == pytest.approx(posteriors, abs=1e-9)


@given(models)
def test_viterbi_finds_a_path_as_likely_as_hmmlearns(model):
    ours, theirs, symbols, emissions = both_models(*model)
    path = hmm.viterbi(ours, emissions)
    steps = np.log(theirs.transmat_[path[:-1], path[1:]]).sum()
    score = ours.first[path[0]] + steps + emissions[np.arange(len(path)), path].sum()
    assert score == pytest.approx(theirs.decode(symbols)[0])


@given(models)
def test_expected_transitions_give_hmmlearns_baum_welch_step(model):
    ours, theirs, symbols, emissions = both_models(*model)
    _, occupancy, uses = hmm.expectations(ours, emissions)
    leaving = occupancy[:-1].sum(axis=0)[ours.sources]
    updated = theirs.fit(symbols).transmat_[ours.sources, ours.targets]
    assert uses == pytest.approx(updated * leaving, abs=1e-8)


def chain(nodes):
    edges = [(n, n, 0.0) for n in range(nodes)] + [(n, n + 1, 0.0) for n in range(nodes - 1)]
    return hmm.make_graph(np.arange(nodes) % 7, edges, [0], [nodes - 1])


def near_the_best(_frame, node):
    return slice(max(node - 300, 0), node + 500)


def test_a_script_of_thousands_of_states_is_followed_to_its_end():
    random = np.random.default_rng(0)
    truth = np.arange(5000).repeat(random.integers(1, 5, 5000))
    emissions = np.eye(7)[truth % 7] * 5 + random.normal(0, 0.3, (len(truth), 7))
    assert np.array_equal(hmm.viterbi(chain(5000), emissions, near_the_best), truth)


def test_more_states_than_frames_give_no_path():
    assert hmm.viterbi(chain(10), np.zeros((9, 7))) is None
    assert hmm.expectations(chain(10), np.zeros((9, 7)))[0] == -np.inf


@settings(max_examples=10)
@given(st.integers(1400, 2600), st.integers(0, 2**32 - 1))
def test_a_long_sound_in_pieces_has_the_phones_that_it_has_whole(frames, seed):
    random = np.random.default_rng(seed)
    weights = random.normal(-2, 1, (STATE_COUNT, STATE_COUNT))
    model = PhoneModel(np.where(allowed_transitions(), weights, -np.inf), np.zeros(STATE_COUNT))
    emissions = random.normal(0, 3, (frames, STATE_COUNT))
    assert np.array_equal(likeliest_states(model, emissions), hmm.viterbi(model.loop, emissions))
