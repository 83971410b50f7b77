"""From texts to the vectors of a language model. Its libraries are imported only on use."""

from dskclust._embedding.embedder import Embedder
from dskclust._embedding.stage import embed_blocks

__all__ = ["Embedder", "embed_blocks"]
