"""Class labels, as zeros and ones."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets


def _distinct(y: np.ndarray) -> np.ndarray:
    """The sorted labels; two of them are found without sorting all of y."""
    same = y == y[0]
    pair = y[[0, same.argmin()]]
    labels = pair if (same | (y == pair[1])).all() else y
    if labels.dtype == object and any(label is None for label in labels):
        raise ValueError("y contains a missing label (None).")
    check_classification_targets(labels)
    return np.unique(labels)


def encode_binary(
    y: np.ndarray, classes: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """The two sorted classes, and whether each label is the second."""
    found = known = _distinct(y)
    if classes is not None:
        known = np.unique(classes)
        if len(known) < 2:
            raise ValueError(
                f"classes must list two different labels, not {classes!r}."
            )
        if unknown := [
            label for label in found.tolist() if label not in known.tolist()
        ]:
            raise ValueError(
                f"y has labels {unknown[:5]} that are not in classes={known.tolist()}. "
                "Some of scikit-learn's tools, such as cross_val_predict, recode text "
                "labels: use the integer codes 0 and 1 in both."
            )
    if len(known) > 2:
        raise ValueError(
            "Only binary classification is supported, but there are "
            f"{len(known)} classes."
        )
    if len(known) == 1:
        raise ValueError(
            f"y has only one class, {known.tolist()[0]!r}. If the other has just not "
            "occurred yet, name both in the `classes` argument."
        )
    return known, y == known[1]
