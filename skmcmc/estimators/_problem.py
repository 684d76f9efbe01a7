"""What an estimator hands to a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._target.columns import Columns, scan
from .._workers import Workers
from ..priors._standardise import Priors, Roles, standardise
from ..priors._units import Units
from ._inputs import check_range, check_spread
from ._model import Model


@dataclass
class Problem:
    """A model of some rows, in the user's units, and its priors."""

    design: Any  # a Design, or for a Streamed problem, Blocks
    y: np.ndarray  # before the model has rescaled it
    model: Model
    priors: Priors
    roles: Roles
    codes: list[np.ndarray]  # each row's level of each factor

    def n_parameters(self) -> int:
        """Near enough to judge the size of the draws by."""
        size = 1 + self.design.n_columns + sum(self.roles.groups.values())
        return self.design.n_predictors * size + self.design.likelihood.n_extras

    def scan(self, workers: Workers, as_sparse: bool) -> Columns:
        """With `as_sparse`, X becomes CSR, and the time follows its stored entries."""
        if as_sparse:
            X = sparse.csr_array(self.design.X, dtype=np.float64)
            self.design = self.design.replace(X=X)
        columns = scan(self.design, None if as_sparse else workers)
        check_range(columns, self.design.X, self.roles.names)
        check_spread(columns, self.roles.names)
        return columns

    def standardise(self, columns: Columns, dense: bool) -> Units:
        return standardise(columns, self.priors, self.model.response, self.roles, dense)


@dataclass
class Streamed(Problem):
    """Its rows are not in memory, and have been scanned. `y` has a few values whose
    sum is that of all the outcomes."""

    columns: Columns

    def scan(self, workers: Workers, as_sparse: bool) -> Columns:
        return self.columns
