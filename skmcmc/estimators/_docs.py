"""The parts of a docstring that every estimator shares."""

PARAMETERS = """sampler : str or Sampler, default="auto"
    "auto" is HMC, or NUTS where HMC's warm-up accepts too little. The exact ones
    are "hmc", "nuts", "mala", "mrw", "zigzag", "bps" and "boomerang"; the others
    "ula" (biased), "ulmc" (biased) and "midpoint" (biased). An object from
    `skmcmc.samplers` sets a sampler's own options.
subsample : bool or "auto", default="auto"
    Whether a step looks at only a few rows. It never changes the distribution
    of the draws. "auto" does so where that is possible and predicted to be faster.
prior : Prior, default=None
    For the coefficients. None is ``Normal(autoscale=True)``: weakly informative,
    and independent of the columns' units. `Horseshoe` and `SpikeSlab` select
    columns, with samplers of their own.
center_intercept : bool, default=True
    Whether the prior for the intercept, or the cutpoints, applies at the column
    means, or at 0.
offset_column : str or int, default=None
    A column of X that enters with coefficient 1, such as log exposure.
group_columns : list of str or int, default=None
    Columns of X that hold group labels, which may be text. Each level gets its own
    intercept, and each column a learned scale for them.
group_scale_prior : Prior or float, default=None
    For those scales; a number fixes them. None is exponential.
n_chains : int, default=4
n_draws : int, default=1000
    Draws stored for each chain.
min_ess : float or None, default=400
    Run on, spacing the stored draws further apart, until every parameter has
    this bulk and tail effective sample size and an R-hat of at most 1.01, or the
    budget of work is spent. None never runs on.
n_jobs : int, default=None
    Threads; -1 is all cores. None is as many as NumPy's BLAS may use. The draws
    are the same for every value.
random_state : int, Generator or RandomState, default=None
verbose : int, default=0
    Any other value shows progress bars.
warm_start : bool, default=False
    Begin from the last fit's mode and tuning. The posterior is not affected."""

INTERCEPT = """intercept_prior : Prior, default=None
    None is a weakly informative normal.
fit_intercept : bool, default=True"""

CLASSES = """classes : array of shape (n_classes,), default=None
    Every label, for when y may lack some."""

ATTRIBUTES = """coef_, intercept_ : array or float
    Posterior means in the user's units, shaped as in scikit-learn's linear models.
posterior_ : dict
    Each parameter's draws, of shape (n_chains, n_draws, ...).
diagnostics_ : Bunch
    `ess_bulk`, `ess_tail` and `r_hat` for each of `parameters`; `converged`; and
    the work done.
groups_ : dict
    Each group column's sorted levels, in the order of ``"group_intercept"``.
sampler_ : Sampler
    The sampler that ran, with its tuned settings.
inclusion_probability_ : array of shape (n_features,)
    Only under a `SpikeSlab` prior: the share of draws in which each is not 0.
paths_ : list of Path
    Only if the sampler has ``keep_path=True``.
n_features_in_ : int
feature_names_in_ : array of shape (n_features,)
    Only if X had column names."""
