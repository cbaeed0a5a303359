"""ESPnet task classes and their trainer."""

import espnet_ext.nets  # noqa: F401 (before ESPnet, which it imports quietly)
