"""Whether default settings converge, and are calibrated, on generated problems.

Usage: generated.py [FIRST [STOP]]. Problems are numbered, and the default is 0 to
2,000. Each that does not converge gets a line. docs/reliability.md has the method.
"""

import signal
import sys
import time
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from scipy import sparse, stats
from sklearn.exceptions import ConvergenceWarning

from skmcmc.priors import Exponential, Normal

# The tests' own statement of each model, by SciPy.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from models import MODELS  # noqa: E402

CPU_LIMIT = 300  # seconds; a fit that takes longer has hung
# Each shape's share of the problems, and its ranges of rows and of columns.
SHAPES = {
    "tiny": (0.22, (1, 12), (1, 8)),
    "plain": (0.36, (20, 1000), (1, 25)),
    "square": (0.08, (15, 60), (15, 60)),
    "wide": (0.07, (5, 50), (100, 500)),
    "tall": (0.07, (5000, 20_000), (1, 10)),
    "sparse": (0.05, (260, 800), (20, 800)),
    "grouped": (0.15, (10, 500), (1, 6)),
}
OUTCOMES = "converged", "warned", "failed"


@dataclass
class Problem:
    """X is built from `standard`, whose columns have mean 0 and sd 1 or 0."""

    name: str
    shape: str
    rng: np.random.Generator
    traits: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    weight: np.ndarray | None = None
    truth: dict | None = None

    def pick(self, trait, *options):
        self.traits[trait] = options[self.rng.integers(len(options))]
        return self.traits[trait]

    def between(self, trait, low, high):
        logs = np.log([low, high + 1])
        self.traits[trait] = int(np.exp(self.rng.uniform(*logs)))
        return self.traits[trait]

    def __str__(self):
        traits = " ".join(f"{key}={value}" for key, value in self.traits.items())
        return f"{self.name}, {self.shape}: {traits}"


def make_columns(problem):
    """Numeric columns in their own units."""
    rng, pick = problem.rng, problem.pick
    _, rows, columns = SHAPES[problem.shape]
    n, d = problem.between("n", *rows), problem.between("d", *columns)
    X = rng.standard_normal((n, d))
    correlation = pick("correlation", 0, 0, 0.7, 0.999)
    X = (1 - correlation) ** 0.5 * X + correlation**0.5 * rng.standard_normal((n, 1))
    kind = pick("columns", "normal", "normal", "t2", "skewed", "binary", "one-hot")
    if kind == "t2":
        X /= np.sqrt(rng.exponential(size=(n, d)))
    elif kind == "skewed":
        X = np.exp(1.5 * X)
    elif kind == "binary":
        X = 1.0 * (rng.uniform(0, 2, d) < X)
    elif kind == "one-hot":
        X = np.eye(d)[rng.choice(d, n, p=rng.dirichlet(np.ones(d)))]
    if problem.shape == "sparse" and kind != "one-hot":
        X *= rng.random((n, d)) < np.minimum(0.3, 1 / np.arange(1, d + 1) + 0.005)

    flaw = pick("flaw", None, None, "copy", "constant", "rare", "far row")
    if flaw == "copy":
        X[:, -1] = X[:, 0]
    elif flaw == "constant":
        X[:, -1] = 1
    elif flaw == "rare":
        X[:, -1] = np.arange(n) < 2
    elif flaw == "far row":
        X[0] *= 1000
    if problem.shape != "sparse":
        X += pick("shift", 0, 0, 2000)
    return X * 10 ** (pick("decades", 0, 6) * rng.uniform(-1, 1, d))


def make_labels(problem, n):
    """One or two crossed factors, with levels of very unequal sizes."""
    if problem.shape != "grouped":
        return []
    rng = problem.rng
    sizes = [problem.between(f"levels{k}", 2, 60) for k in range(rng.integers(1, 3))]
    drawn = [rng.choice(size, n, p=rng.dirichlet(np.ones(size))) for size in sizes]
    return [np.unique(labels, return_inverse=True)[1] for labels in drawn]


def predictor(draws, X, labels):
    """Shaped (draw, row), and (draw, row, class) for softmax."""
    eta = draws["coef"][..., : X.shape[1]] @ X.T
    if "intercept" in draws:
        eta += draws["intercept"][..., None]
    starts = np.cumsum([0] + [codes.max() + 1 for codes in labels])
    for start, codes in zip(starts, labels, strict=False):
        eta += draws["group_intercept"][..., start + codes]
    return np.moveaxis(eta, -1, 1)


def draw_parameters(problem, X, labels, strength, level):
    """One draw from fixed priors, and those priors as the estimator's arguments."""
    rng, model, d = problem.rng, MODELS[problem.name], X.shape[1]
    each = (1, model.n_predictors) if model.n_predictors > 1 else (1,)
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.abs(X[0]) + 1)
    sd = strength / np.sqrt(d) / spread
    truth = {"coef": sd * rng.standard_normal((*each, d))}
    truth |= {key: np.array([value]) for key, value in model.draw_extras(rng).items()}
    priors = {f"{key}_prior": prior for key, (prior, _) in model.extras.items()}
    priors["prior"] = Normal(0, np.pad(sd, (0, len(labels)), constant_values=1))
    at_means = truth["coef"] @ X.mean(axis=0)
    if "cutpoints" in truth:
        truth["cutpoints"] += at_means
    else:
        # A level that all classes share would not unbalance them.
        loc = level * np.eye(model.n_predictors)[0]
        truth["intercept"] = rng.normal(loc, 1, each) - at_means
        priors["intercept_prior"] = Normal(loc, 1)
    if labels:
        priors["group_scale_prior"] = Exponential(1)
        truth["group_scale"] = rng.exponential(size=(1, len(labels)))
        scales = truth["group_scale"].repeat([codes.max() + 1 for codes in labels])
        scales /= np.sqrt(min(model.n_predictors, 2))
        truth["group_intercept"] = scales * rng.standard_normal((*each, len(scales)))
    return truth, priors


def extras(problem, draws):
    return {key: draws[key][:, None] for key in MODELS[problem.name].extras}


def simulate(problem, X, labels):
    """Outcomes from the model. Parameters are drawn again if the outcomes are too
    large to hold; a rule that looks only at the data leaves the ranks uniform."""
    model = MODELS[problem.name]
    strength = problem.pick("signal", 0.1, 1, 1, 4)
    level = problem.pick("level", -4, 0, 0, 4 if model.n_classes else 8)
    while True:
        truth, priors = draw_parameters(problem, X, labels, strength, level)
        eta = predictor(truth, X, labels)
        try:
            with np.errstate(all="ignore"):
                law = model.law(eta, **extras(problem, truth))
                y = np.ravel(law.rvs(random_state=problem.rng))
        except ValueError:  # a mean beyond what NumPy draws counts for
            continue
        if np.abs(y).max() < 1e10 and (problem.name != "gamma" or y.min() > 1e-30):
            return y, eta[0], truth, priors


def spoil(problem, y, eta):
    """Outcomes that the model does not expect."""
    rng, name, n = problem.rng, problem.name, len(y)
    n_classes = MODELS[name].n_classes
    flaw = problem.pick("outcome", None, None, "exact", "outliers", "one value")
    if flaw == "exact" and name == "softmax":
        y = eta.argmax(axis=1)
    elif flaw == "exact" and n_classes:
        y = np.searchsorted(np.quantile(eta, np.arange(1, n_classes) / n_classes), eta)
    elif flaw == "exact":
        y = eta if name in ("linear", "robust") else np.exp(eta.clip(-20, 20))
    elif flaw == "outliers":
        wild = rng.integers(n_classes, size=n) if n_classes else 1000 * (abs(y) + 1)
        y = np.where(np.arange(n) <= n // 50, wild, y)
    elif flaw == "one value":
        share = problem.pick("share", 0.3, 0.9, 1)
        y = np.where(rng.random(n) < share, int(name == "gamma"), y)
    if name in ("linear", "robust", "gamma"):
        y = y * problem.pick("unit", 1, 1e-6, 1e6)
    if problem.pick("weighted", False, False, False, True):
        problem.weight = np.round(rng.lognormal(0, 1.5, n)) + (np.arange(n) == 0)
    return y


def generate(number):
    """Two problems in five are simulated from the model under fixed priors."""
    rng = np.random.default_rng(number)
    shape = rng.choice(list(SHAPES), p=[share for share, *_ in SHAPES.values()])
    problem = Problem(list(MODELS)[number % len(MODELS)], str(shape), rng)
    problem.X = X = make_columns(problem)
    problem.labels = labels = make_labels(problem, len(X))
    problem.y, eta, truth, priors = simulate(problem, X, labels)
    if number % 5 < 2:
        problem.truth, problem.settings = truth, priors
    else:
        problem.y = spoil(problem, problem.y, eta)
    if labels:
        problem.settings["group_columns"] = list(range(-len(labels), 0))
    problem.settings["random_state"] = number
    return problem


def fit(problem):
    """The estimator, and the outcome. Any warning but of convergence is a failure."""
    X = np.column_stack([problem.X, *problem.labels])
    X = sparse.csr_array(X) if problem.shape == "sparse" else X
    model = MODELS[problem.name].estimator(n_jobs=1, **problem.settings)
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("error")
            warnings.simplefilter("always", ConvergenceWarning)
            model.fit(X, problem.y, problem.weight)
            assert all(np.isfinite(part).all() for part in model.posterior_.values())
            assert not np.isnan(getattr(model, "predict_proba", model.predict)(X)).any()
            assert model.diagnostics_.converged != bool(caught)
    except Exception as error:
        return model, "failed", f"{type(error).__name__}: {error}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    if caught:
        return model, "warned", str(caught[0].message).split(". Try")[0]
    return model, "converged", ""


def ranks(problem, model):
    """The share of draws below the truth: for one entry of each parameter, chosen at
    random, and for the log likelihood, which depends on them all."""
    rng, draws = problem.rng, model.sample_posterior(500, random_state=0)

    def log_likelihood(draws):
        eta = predictor(draws, problem.X, problem.labels)
        law = MODELS[problem.name].log_likelihood
        return law(problem.y, eta, **extras(problem, draws)).sum(axis=1)

    pairs = {"log likelihood": (log_likelihood(draws), log_likelihood(problem.truth))}
    for key, truth in problem.truth.items():
        index = (slice(None), *rng.integers(truth.shape[1:]))
        pairs[key] = draws[key][index], truth[index]
    return {
        key: rng.uniform(np.sum(values < truth), np.sum(values <= truth) + 1) / 501
        for key, (values, truth) in pairs.items()
    }


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def report(counts, found):
    groups = [*MODELS, *SHAPES, "all"]
    table(
        ["problems", *OUTCOMES],
        [
            [group, *(counts[group, outcome] for outcome in OUTCOMES)]
            for group in groups
        ],
    )
    table(
        ["ranks of", "count", "within the central 90%", "p for uniformity"],
        [
            [
                key,
                len(values),
                f"{np.mean(np.abs(np.array(values) - 0.5) < 0.45):.1%}",
                f"{stats.kstest(values, 'uniform').pvalue:.2f}",
            ]
            for key, values in sorted(found.items())
        ],
    )


def hung(*_):
    raise TimeoutError(f"over {CPU_LIMIT} s of CPU time")


def attempt(number):
    signal.signal(signal.SIGPROF, hung)
    problem, start = generate(number), time.process_time()
    model, outcome, message = fit(problem)
    seconds = time.process_time() - start
    if message:
        print(f"{number} {problem}\n    {seconds:.0f} s. {message}", flush=True)
    found = ranks(problem, model) if problem.truth and outcome != "failed" else {}
    return (problem.name, problem.shape, "all"), outcome, seconds, found


def main(first=0, stop=2000):
    counts, found, times = Counter(), defaultdict(list), []
    with Pool() as pool:
        for keys, outcome, seconds, own in pool.imap(attempt, range(first, stop)):
            counts.update((key, outcome) for key in keys)
            times.append(seconds)
            for key, rank in own.items():
                found[key].append(rank)
    report(counts, found)
    shown = np.quantile(times, [0.5, 0.99, 1]).round(3)
    print(f"\nSeconds of CPU time; median, 99th percentile and most: {shown}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
