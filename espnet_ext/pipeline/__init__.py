"""Keyed steps and their execution. Knows no speech."""
