"""Head-driven parsers that share one chart: Collins's models, and a lexicalised TAG."""
