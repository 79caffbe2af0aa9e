"""The derivatives of the routines, each written once over `_algebra`. `_rule` says what a rule is."""
