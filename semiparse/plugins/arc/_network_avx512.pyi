from semiparse.plugins.arc._network_baseline import *  # noqa: F403
