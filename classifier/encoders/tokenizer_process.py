"""A script that tokenizes a JSON list of texts from stdin, and writes their token ids to stdout.

Its argument is the path of `tokenizer.json`. It runs as a subprocess, because parsing that file
allocates 300 MB that a process never returns to the operating system.
"""

import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path

lazy from tokenizers import Tokenizer, Truncation

CONTEXT_LENGTH = 64


def tokenize_texts(texts: Sequence[str], tokenizer_path: Path) -> list[list[int]]:
    """Return the padded token ids of each text.

    Compiling all 256,000 tokens takes seconds. Byte-pair encoding only ever forms substrings of
    its input, so the other tokens and their merges are dropped first, with the same result.
    """
    config = json.loads(tokenizer_path.read_bytes())
    model = config["model"]
    corpus = "".join(texts).replace(" ", config["normalizer"]["content"])
    # The byte fallback requires a token for each byte, either as a character or such as <0x0A>.
    vocabulary = {
        token: token_id
        for token, token_id in model["vocab"].items()
        if token in corpus or token.startswith("<0x") or (len(token) == 1 and token.isascii())
    }
    added_tokens = {token["content"]: token["id"] for token in config["added_tokens"]}
    model["vocab"] = vocabulary | added_tokens
    model["merges"] = [
        (left, right)
        for left, right in model["merges"]
        if left in vocabulary and right in vocabulary and left + right in vocabulary
    ]
    tokenizer = Tokenizer.from_str(json.dumps(config))
    tokenizer.truncation = Truncation(CONTEXT_LENGTH)
    encode = tokenizer.compile().encode
    return [list(encode(text).ids) for text in texts]


if __name__ == "__main__":
    # The file's 580,000 merges are lists, which the collector would scan again and again.
    gc.disable()
    json.dump(tokenize_texts(json.load(sys.stdin), Path(sys.argv[1])), sys.stdout)
