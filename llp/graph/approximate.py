"""Approximate nearest neighbours for many rows, from a FAISS inverted file.

k-means cuts the rows into cells, and each row searches only the cells nearest to it.
"""

import sys
from typing import Any

import numpy as np

from llp._utils.types import Array
from llp.graph.neighbors import first_copies, nearest_neighbors, without_self

RECALL = 0.9
_PROBES = (8, 12, 16, 24, 32, 48, 64, 96, 128)  # cells searched
_N_CHECKED = 300  # rows on which recall is measured; each costs a search of every cell
_N_SCALING = 2000  # rows that give the centre and the unit, which need only be rough
_FARTHEST = 1e15  # units from the centre; sums of squares of this still fit in float32
# Cells only group the rows, and the recall check makes up for poor ones, so k-means can be short.
_KMEANS_ITERATIONS = 4
_KMEANS_ROWS_PER_CELL = 24
_BATCH = 50_000  # rows searched at once, which bounds the memory of a search


def approximate_neighbors(X: Array, k: int) -> Array:
    """(N, k): other rows near each row. The search widens until a sample finds 90% of its true neighbours."""
    import faiss

    if sys.platform == "darwin":
        # The macOS wheel brings a second OpenMP runtime, whose threads can crash beside scikit-learn's.
        faiss.omp_set_num_threads(1)

    sample = X[:: 1 + len(X) // _N_SCALING]
    center = np.median(sample, axis=0)
    unit = np.median(np.abs(sample - center).max(axis=1)) or 1
    Z = np.ascontiguousarray(np.clip((X - center) / unit, -_FARTHEST, _FARTHEST), dtype=np.float32)
    pool = first_copies(Z, k + 1)  # a cell full of copies would take quadratic time
    stored = Z if len(pool) == len(Z) else Z[pool]

    n_cells = _n_cells(len(pool))
    cells = faiss.Kmeans(
        Z.shape[1],
        n_cells,
        niter=_KMEANS_ITERATIONS,
        max_points_per_centroid=_KMEANS_ROWS_PER_CELL,
        min_points_per_centroid=1,  # or FAISS warns that the sample is small
    )
    cells.train(stored)
    index = faiss.IndexIVFFlat(cells.index, Z.shape[1], n_cells)
    index.add(stored)

    checked = Z[:: 1 + len(Z) // _N_CHECKED]
    index.nprobe = n_cells
    reach = index.search(checked, k + 1)[0][:, -1:]
    for n_probes in _PROBES:
        index.nprobe = n_probes
        n_within_reach = (index.search(checked, k + 1)[0] <= reach).sum(axis=1) - 1  # less the row itself
        if n_within_reach.mean() / k >= RECALL:
            break

    found, order = np.empty((len(Z), k + 1), dtype=np.intp), _cell_by_cell(index, pool, len(Z))
    for rows in np.array_split(order, 1 + len(Z) // _BATCH):
        found[rows] = index.search(Z[rows], k + 1)[1]
    short = (found < 0).any(axis=1)  # their cells held too few rows
    found = pool[found]
    if short.any():
        found[short] = nearest_neighbors(X, k + 1, X[short])[0]
    return found[without_self(found)].reshape(-1, k)


def _n_cells(n_rows: int) -> int:
    """More than the usual √N, since every row is a query and small cells are quick to scan.

    A cell holds about 140 of 100,000 rows, and 250 of a million.
    """
    return max(1, int(n_rows**0.75 / 8))


def _cell_by_cell(index: Any, pool: Array, n_rows: int) -> Array:
    """All rows, those of one cell together: they search the same cells, which then stay in the cache."""
    from faiss.contrib.inspect_tools import get_invlist

    members = [get_invlist(index.invlists, cell)[0] for cell in range(index.nlist)]
    return np.concatenate([pool[np.concatenate(members)], np.delete(np.arange(n_rows), pool)])
