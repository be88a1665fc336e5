"""Cuts text into words."""

import re

# A run of Chinese characters, or a word of any script that puts spaces between its words.
_PIECE = re.compile(r"([\u3400-\u9fff]+)|([^\W_\u3400-\u9fff]+)")


def words(text: str) -> list[str]:
    """The words of a text in one language or several. Chinese goes through the jieba segmenter."""
    found: list[str] = []
    for chinese, word in _PIECE.findall(text):
        found.extend(_segmented(chinese) if chinese else [word])
    return found


def _segmented(chinese: str) -> list[str]:
    import rjieba  # It loads its dictionary on import.

    return list(rjieba.cut(chinese))
