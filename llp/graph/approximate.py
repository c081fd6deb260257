"""Approximate nearest neighbours for many rows, from a FAISS inverted file.

k-means cuts the rows into cells, and each row searches only the cells nearest to it.
"""

from typing import Any

import numpy as np

from llp._utils.types import Array
from llp.graph.neighbors import first_copies, nearest_neighbors, without_self

RECALL = 0.9
_PROBES = (8, 12, 16, 24, 32, 48, 64, 96, 128)  # cells searched
_N_CHECKED = 300


def approximate_neighbors(X: Array, k: int) -> Array:
    """(N, k): other rows near each row. The search widens until a sample finds 90% of its true neighbours."""
    import faiss

    sample = X[:: 1 + len(X) // 2000]
    center = np.median(sample, axis=0)
    unit = np.median(np.abs(sample - center).max(axis=1)) or 1
    Z = np.ascontiguousarray(np.clip((X - center) / unit, -1e15, 1e15), dtype=np.float32)
    pool = first_copies(Z, k + 1)  # a cell full of copies would take quadratic time
    stored = Z if len(pool) == len(Z) else Z[pool]

    n_cells = max(1, int(len(pool) ** 0.75 / 8))
    cells = faiss.Kmeans(Z.shape[1], n_cells, niter=4, max_points_per_centroid=24, min_points_per_centroid=1)
    cells.train(stored)
    index = faiss.IndexIVFFlat(cells.index, Z.shape[1], n_cells)
    index.add(stored)

    checked = Z[:: 1 + len(Z) // _N_CHECKED]
    index.nprobe = n_cells
    reach = index.search(checked, k + 1)[0][:, -1:]
    for index.nprobe in _PROBES:
        if ((index.search(checked, k + 1)[0] <= reach).sum(axis=1).mean() - 1) / k >= RECALL:
            break

    found, order = np.empty((len(Z), k + 1), dtype=np.intp), _cell_by_cell(index, pool, len(Z))
    for rows in np.array_split(order, 1 + len(Z) // 50_000):
        found[rows] = index.search(Z[rows], k + 1)[1]
    short = (found < 0).any(axis=1)  # their cells held too few rows
    found = pool[found]
    if short.any():
        found[short] = nearest_neighbors(X, k + 1, X[short])[0]
    return found[without_self(found)].reshape(-1, k)


def _cell_by_cell(index: Any, pool: Array, n_rows: int) -> Array:
    """All rows, those of one cell together: they search the same cells, which then stay in the cache."""
    from faiss.contrib.inspect_tools import get_invlist

    members = [get_invlist(index.invlists, cell)[0] for cell in range(index.nlist)]
    return np.concatenate([pool[np.concatenate(members)], np.delete(np.arange(n_rows), pool)])
