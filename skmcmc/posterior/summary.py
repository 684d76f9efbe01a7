"""A table of the posterior, for terminals and notebooks."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

import numpy as np
from sklearn.utils import Bunch

from .._checks import check_number

FORMATS = {"ess_bulk": ".0f", "ess_tail": ".0f", "r_hat": ".3f"}


class Summary(Mapping[str, np.ndarray]):
    """A mapping from column name to array, with an entry for each parameter.

    ``pandas.DataFrame(dict(summary))`` makes a data frame of it.
    """

    _index = "parameter"
    _formats = FORMATS

    def __init__(
        self, names: Sequence[str], columns: Mapping[str, np.ndarray], caption: str
    ) -> None:
        self._columns = {self._index: np.array(names, dtype=object), **columns}
        self.caption = caption

    def __getitem__(self, column: str) -> np.ndarray:
        return self._columns[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def _rows(self) -> list[tuple[str, ...]]:
        """The header and every row, as text."""
        names, *numbers = self._columns.items()
        cells = [("", *names[1])] + [
            (
                column,
                *(format(value, self._formats.get(column, ".4g")) for value in values),
            )
            for column, values in numbers
        ]
        return list(zip(*cells, strict=True))

    def __repr__(self) -> str:
        rows = self._rows()
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)])
            for name, *cells in rows
        ]
        return "\n".join([self.caption, *lines])

    def _repr_html_(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            name, *rest = map(escape, cells)
            tail = "".join(f"<{tag}>{cell}</{tag}>" for cell in rest)
            return f"<tr><th>{name}</th>{tail}</tr>"

        header, *rows = self._rows()
        body = "".join(line(row, "td") for row in rows)
        return (
            f"<table><caption>{escape(self.caption)}</caption>"
            f"<thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"
        )


def summarise(
    names: Sequence[str],
    draws: np.ndarray,
    diagnostics: Bunch,
    sampler: str,
    level: float,
) -> Summary:
    """Summarise draws shaped (chain, draw, parameter), with a central interval."""
    check_number(level, "level", 0.001, 1)
    caption = f"{draws.shape[0]} x {draws.shape[1]} draws by {sampler}: "
    caption += "converged" if diagnostics.converged else "NOT CONVERGED"
    if diagnostics.divergences:
        caption += f", {diagnostics.divergences} divergences"
    draws = draws.reshape(-1, len(names))
    # A power of two, so that squares neither overflow nor vanish, and nothing rounds.
    unit = np.ldexp(1.0, np.frexp(np.ptp(draws, axis=0))[1])
    sd = unit * (draws / unit).std(axis=0, ddof=1)
    columns = {"mean": draws.mean(axis=0), "sd": sd}
    for share in (0.5 - level / 2, 0.5, 0.5 + level / 2):
        columns[f"{100 * share:g}%"] = np.quantile(draws, share, axis=0)
    columns |= {name: diagnostics[name].copy() for name in FORMATS}
    return Summary(names, columns, caption)
