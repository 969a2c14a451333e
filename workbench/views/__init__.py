"""Pictures of the engine's objects."""
