"""Fitting weights under constraints: text → `Constraint` → `Problem` → a `Method`'s `Step`s → `Run`."""
