"""The scorer that suits a decoder."""

from collections.abc import Sequence
from typing import Any

from espnet_ext.nets.stepping import SteppingDecoder
from espnet_ext.scorers.stepping import SteppingScorer
from espnet_ext.scorers.transformer import Memory, Stack, TransformerScorer
from espnet_ext.search.scorer import Scorer


class DecoderScorers:
    """Makes one for each batch."""

    def __init__(self, decoder: Any, start_token: int) -> None:
        self._decoder, self._start_token = decoder, start_token
        self.stack = None if isinstance(decoder, SteppingDecoder) else Stack.of_decoder(decoder)

    def __call__(self, memories: Sequence[Memory]) -> Scorer[Any]:
        if self.stack is None:
            return SteppingScorer(self._decoder, self._start_token, *memories)
        return TransformerScorer(self.stack, self._start_token, memories)
