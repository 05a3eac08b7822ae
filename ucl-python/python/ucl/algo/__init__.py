"""Map, reduce, scan, compaction, sorting, histograms and segments, for any length on any device.

They take the arrays that kernels do, of any shape, as one run of elements. With `out=` or along an
`axis`, a reduction does not wait, and `queue=` may be a graph. An integer result that does not fit its type is an
error: it comes from the next wait, and from each read of the result.

>>> import numpy as np, ucl
>>> x, y = ucl.asarray([1, 2, 3], np.float32), ucl.zeros(3, np.float32)
>>> ucl.algo.Map("a, x, y", "y += a * x")(2.0, x, y)
>>> float(ucl.algo.sum(y))
12.0
"""

from ._built_in import (
    argmax,
    argmin,
    compact,
    dot,
    exclusive_sum,
    inclusive_sum,
    max,
    min,
    norm,
    reproducible_sum,
    round_sum_words,
    sum,
    sum_words,
)
from ._own_code import Compact, Map, Operator, Reduce, Scan
from ._scatter_add import Accumulator, scatter_add
from ._segments import (
    bincount,
    gather,
    histogram,
    reduce_by_key,
    reduce_segments,
    scan_segments,
    scatter,
    searchsorted,
    unique,
)
from ._sorting import argsort, sort, sort_pairs

__all__ = [
    "Accumulator", "Compact", "Map", "Operator", "Reduce", "Scan", "argmax", "argmin", "argsort",
    "bincount", "compact", "dot", "exclusive_sum", "gather", "histogram", "inclusive_sum", "max",
    "min", "norm", "reduce_by_key", "reduce_segments", "reproducible_sum", "round_sum_words",
    "scan_segments", "scatter", "scatter_add", "searchsorted", "sort", "sort_pairs", "sum",
    "sum_words", "unique",
]  # fmt: skip

# Tracebacks, help and pickles then use the names that users do.
for _name in __all__:
    globals()[_name].__module__ = __name__
