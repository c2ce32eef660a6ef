"""Data, interfaces, the registry, the loop, evaluation and model files. Names no plugin."""
