"""The enactive-self paper."""
