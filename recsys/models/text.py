"""Cuts text into words."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator

import regex

_CHINESE = r"\u3400-\u9fff"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_CHINESE}]]"
_MARK = regex.compile(r"\p{M}")
# Joiners only choose how letters are drawn, so a word is the same with and without them.
_JOINERS = regex.compile("[\u200c\u200d]")
# A piece is a run of Chinese characters, or a word of a script that uses spaces, with its combining marks.
_PIECE = regex.compile(rf"([{_CHINESE}]+)|({_LETTER}[{_LETTER}\p{{M}}]*)", regex.VERSION1)


def words(text: str) -> list[str]:
    """The words of a text in one language or several. Chinese goes through the jieba segmenter."""
    found: list[str] = []
    for chinese, word in _PIECE.findall(unicodedata.normalize("NFC", _JOINERS.sub("", text))):
        found.extend(_segmented(chinese) if chinese else [word])
    return found


def known_words(texts: Iterable[str], vocabulary: Collection[str]) -> Iterator[list[str]]:
    """For each text, its words that a model knows."""
    has_marks = any(map(_MARK.search, vocabulary))
    for text in texts:
        known = [word for word in words(text) if word in vocabulary]
        if not has_marks:
            # Release 0.1.0 cut words at each mark, such as a Hindi vowel sign, so its models know pieces.
            cut = _JOINERS.sub(" ", _MARK.sub(" ", text))
            pieces = [piece for piece in words(cut) if piece in vocabulary] if cut != text else []
            known = max(known, pieces, key=lambda found: sum(map(len, found)))
        yield known


def _segmented(chinese: str) -> list[str]:
    import rjieba  # It loads its dictionary on import, which other languages need not wait for.

    return list(rjieba.cut(chinese))
