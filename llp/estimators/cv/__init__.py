"""`LogisticLabelPropagationCV` and its parts. docs/choosing.md explains the design."""
