from .approximate import CHECKED_QUERIES as CHECKED_QUERIES, Index as Index
from .exact import Pairs as Pairs, Search as Search, among as among, products as products
from .profiles import weighted_sums as weighted_sums
from .vectors import Vectors as Vectors
