"""Class labels, as indices."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets

MAX_CLASSES = 1000


def distinct(y: np.ndarray) -> np.ndarray:
    """The sorted labels; two of them are found without sorting all of y."""
    same = y == y[0]
    pair = y[[0, same.argmin()]]
    labels = pair if (same | (y == pair[1])).all() else y
    if labels.dtype == object and any(label is None for label in labels):
        raise ValueError("y contains a missing label (None).")
    labels = np.unique(labels)
    # Repeated, or scikit-learn warns that every label is different.
    check_classification_targets(labels.repeat(3))
    return labels


def find_classes(y: np.ndarray, given: ArrayLike | None, argument: str) -> np.ndarray:
    """The sorted classes: y's own, unless they are `given`."""
    classes = distinct(y) if given is None else np.unique(given)
    if given is not None and len(classes) < 2:
        raise ValueError(f"{argument} must list two different labels, not {given!r}.")
    if len(classes) == 1:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}. If others have just not "
            f"occurred yet, name them all in the `{argument}` argument."
        )
    check_count(classes)
    return classes


def check_count(classes: np.ndarray) -> None:
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"There are {len(classes)} classes, and the limit is {MAX_CLASSES}."
        )


def encode(y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's index in the sorted `classes`."""
    known = set(classes.tolist())
    if unknown := [label for label in distinct(y).tolist() if label not in known]:
        raise ValueError(
            f"y has labels {unknown[:5]} that are not in classes={classes.tolist()}. "
            "Some of scikit-learn's tools, such as cross_val_predict, recode text "
            "labels: use the integer codes 0, 1, ... in both."
        )
    if len(classes) == 2:
        return (y == classes[1]).view(np.uint8)
    return np.searchsorted(classes, y)
