"""Time, added memory and rows touched, as the number of rows grows."""

import tracemalloc

import numpy as np
import tasks
from measure import TALL_ESS, header, model, row, timed


def added_bytes(X, y):
    tracemalloc.start()
    model(random_state=0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    header(
        "rows", "fit, ms", "ns a row", "added bytes a row", "the same, float32",
        "rows a draw", "rows a draw, Zig-Zag",
    )  # fmt: skip
    for n in 10 ** np.arange(4, 8):
        X, y = tasks.simulate(n, 20)
        fits = [
            timed(model(min_ess=TALL_ESS, random_state=k).fit, X, y) for k in range(5)
        ]
        seconds = np.median([seconds for seconds, _ in fits])
        zigzag = model(sampler="zigzag", random_state=0).fit(X, y)
        row(
            f"{n:,}",
            f"{seconds * 1000:,.0f}",
            f"{seconds / n * 1e9:,.0f}",
            f"{added_bytes(X, y) / n:.0f}",
            f"{added_bytes(X.astype(np.float32), y) / n:.0f}",
            *(
                f"{m.diagnostics_.rows_touched / 4000:.1f}"
                for m in (fits[0][1], zigzag)
            ),
        )


if __name__ == "__main__":
    main()
