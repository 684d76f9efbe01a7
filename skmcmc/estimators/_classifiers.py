"""The estimators for classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from .._kernels import build
from ..predictive import ClassifierMethods, families
from ..priors import Prior
from ..priors._extras import cutpoints
from ..priors._standardise import Priors, Response
from ._base import BayesianGLM, WithIntercept
from ._labels import check_count, distinct, encode, find_classes
from ._layout import Draws
from ._model import Model, Observed


@dataclass(repr=False, eq=False, kw_only=True)
class Classifier(ClassifierMethods, ClassifierMixin, WithIntercept):
    classes: ArrayLike | None = None

    _can_stream = True

    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        if reset:
            self.classes_ = find_classes(y, self.classes, "classes")
        return encode(y, self.classes_)

    def _condense(self, observed: Observed) -> Observed:
        labels = distinct(observed.y)
        check_count(labels)
        codes = replace(observed, y=encode(observed.y, labels))
        offset = None if observed.offset is None else np.zeros(len(labels))
        return Observed(labels, codes.class_counts(len(labels)), offset)

    def _levels(self) -> Sequence:
        return self.classes_.tolist()

    def _shaped(self, means: Draws) -> dict[str, Any]:
        return super()._shaped(means) | {
            "coef": np.atleast_2d(means["coef"]),
            "intercept": np.atleast_1d(means["intercept"]),
        }


class BayesianLogisticRegression(Classifier):
    """Logistic regression, with draws from its exact posterior.

    With more than two classes it is softmax regression, and every class has its own
    intercept and coefficients.

    Parameters
    ----------
    {PARAMETERS}
    {INTERCEPT}
    {CLASSES}

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"

    @property
    def _family(self) -> Any:
        return families.Logit if len(self.classes_) == 2 else families.Softmax

    def _model(self, observed: Observed) -> Model:
        n_classes = len(self.classes_)
        logs = np.log(observed.class_counts(n_classes) + 0.5)
        if n_classes == 2:
            return Model(build.Logistic(), np.diff(logs))
        if observed.offset is not None:
            raise ValueError(
                "offset_column needs two classes: added to every class's predictor, "
                "it would change no probability."
            )
        return Model(build.Softmax(n_classes), logs - logs.mean(), Response(n_classes))


class BayesianProbitRegression(Classifier):
    """Probit regression for two classes, with draws from its exact posterior.

    Parameters
    ----------
    {PARAMETERS}
    {INTERCEPT}
    {CLASSES}

    Attributes
    ----------
    classes_ : array of shape (2,)
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"
    _family = families.Probit

    def _model(self, observed: Observed) -> Model:
        if len(self.classes_) > 2:
            raise ValueError(
                "Only binary classification is supported, but there are "
                f"{len(self.classes_)} classes. BayesianLogisticRegression takes more."
            )
        counts = observed.class_counts(2) + 0.5
        start = ndtri(counts[1] / counts.sum())
        return Model(build.Probit(), start)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@dataclass(repr=False, eq=False, kw_only=True)
class BayesianOrdinalRegression(ClassifierMethods, ClassifierMixin, BayesianGLM):
    """Cumulative logit regression for ordered classes, with exact posterior draws.

    The chance of class k or below is ``expit(cutpoints[k] - X @ coef)``. There is no
    intercept: the cutpoints take its place.

    Parameters
    ----------
    {PARAMETERS}
    cutpoints_prior : Normal, StudentT or Laplace, default=None
        For each cutpoint, given that they rise. None makes the class probabilities
        uniform.
    order : array of shape (n_classes,), default=None
        The classes from low to high. It is needed unless labels are numbers.
    {CLASSES}

    Attributes
    ----------
    classes_, order_ : array of shape (n_classes,)
        The classes: sorted, as the columns of `predict_proba` are, and low to high.
    cutpoints_ : array of shape (n_classes - 1,)
    {ATTRIBUTES}
    """

    __module__ = "skmcmc"
    _family = families.Ordinal

    cutpoints_prior: Prior | None = None
    order: ArrayLike | None = None
    classes: ArrayLike | None = None

    def _encode(self, y: np.ndarray, reset: bool) -> np.ndarray:
        if reset and self.order is None:
            self.order_ = self.classes_ = find_classes(y, self.classes, "classes")
            if any(isinstance(label, str | bytes) for label in self.classes_.tolist()):
                raise ValueError(
                    f"The labels {self.classes_.tolist()[:5]} are not numbers, so "
                    "`order` must list them from low to high."
                )
        elif reset:
            self.order_ = np.array(self.order)
            self.classes_ = find_classes(y, self.order, "order")
            if self.order_.shape != self.classes_.shape:
                raise ValueError(
                    f"order must list each class once, not {self.order!r}."
                )
            if self.classes is not None and not np.array_equal(
                np.unique(self.classes), self.classes_
            ):
                raise ValueError("classes and order must list the same labels.")
        return encode(y, self.classes_)

    def _levels(self) -> Sequence:
        return self.order_.tolist()

    def _priors(self) -> Priors:
        centred = bool(self.center_intercept)
        return Priors(self.prior, None, self.group_scale_prior, False, centred, True)

    def _model(self, observed: Observed) -> Model:
        ranks = np.argsort(self.order_)
        counts = observed.class_counts(len(ranks))[np.argsort(ranks)]
        response = Response(extras=[cutpoints(self.cutpoints_prior, counts)])
        return Model(
            build.Ordinal(counts), 0, response, lambda own: replace(own, y=ranks[own.y])
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on classes that have no order
        return tags
