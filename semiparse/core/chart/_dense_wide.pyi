from semiparse.core.chart._dense_baseline import REAL as REAL
from semiparse.core.chart._dense_baseline import Sweep as Sweep
