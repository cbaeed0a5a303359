"""What the beam search asks for next-token scores."""
