"""A package, so that mypy tells this `check` from the one for queries."""
