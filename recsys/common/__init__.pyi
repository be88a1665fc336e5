from .arrays import Array as Array, Floats as Floats, matrix as matrix, vector_column as vector_column
from .extras import optional as optional, require as require
from .parallel import in_parallel as in_parallel, one_blas_thread as one_blas_thread
from .progress import log as log, track as track
from .registry import Registry as Registry, deferred as deferred
