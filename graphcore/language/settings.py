"""Settings of the language stage."""

from msgspec import Struct

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
READER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
OWN_PARSER = "lifeweave"


class LanguageSettings(Struct, frozen=True, forbid_unknown_fields=True):
    device: str = "auto"
    """"auto" (CUDA if there is a card and the `gpu` extra), "cpu", "cuda" or "cuda:1"."""
    encoder: str = ENCODER
    """The encoder's name on the hub, or a folder with a copy of it."""
    reader: str = READER
    """The same for the model that answers questions."""
    parser: str = OWN_PARSER
    """"lifeweave", "stanza", or spaCy pipelines by language: "it=it_core_news_md,es=es_core_news_md"."""
    hint_weight: float = 4.0
    """Log odds that a text must gather against the hinted language to be read in another."""
