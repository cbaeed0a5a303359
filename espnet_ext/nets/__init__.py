"""Layers."""

import contextlib
import io

# On import, this module prints that the optional flash_attn package is missing.
with contextlib.redirect_stderr(io.StringIO()):
    import espnet2.legacy.nets.pytorch_backend.transformer.attention  # noqa: F401
