"""Tokenization with a pruned vocabulary."""

from tokenizers import Tokenizer, Truncation

from classifier.encoders.tokenizer_process import CONTEXT_LENGTH, tokenize_texts
from classifier.encoders.weights import SIGLIP2_WEIGHTS, download_weights

TEXTS = [
    "",
    "a scan of a purchase order document.",
    "  Geburtsurkunde,   Straße\t1923-24\n\n",
    "戸籍謄本 شهادة ميلاد свидетельство",
    "\U00013000\x00\U0001f4dc",
    "<eos> a <table> <0x41>",
    "minutes of the harbour board " * 30,
]


def test_tokenize_texts_matches_full_vocabulary():
    path = download_weights(SIGLIP2_WEIGHTS) / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.truncation = Truncation(CONTEXT_LENGTH)
    encode = tokenizer.compile().encode
    assert tokenize_texts(TEXTS, path) == [list(encode(text).ids) for text in TEXTS]
