"""What pickles of release 0365486 look for in `llp.cv.representations`. `llp._compat` serves it there."""

from llp.estimators.cv import representations

LAPLACIAN = representations.LAPLACIAN
