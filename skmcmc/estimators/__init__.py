"""scikit-learn's contract: validate, build the target, sample, store, predict."""
