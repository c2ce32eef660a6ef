from semiparse.core.chart._valence_baseline import *  # noqa: F403
