"""Type aliases."""

from typing import Any, TypeAlias

from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | sparse.csr_array
