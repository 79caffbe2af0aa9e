"""Operations as primitives of JAX. Imported when the first of its arrays is passed."""
