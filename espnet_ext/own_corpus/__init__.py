"""From a user's own recordings to a recipe: reading, checking, splitting and sizing them."""
