"""ESPnet task classes and their trainer."""
