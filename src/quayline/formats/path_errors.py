"""The error for a malformed node path."""

from quayline.errors import PathError


def path_needs(what: str, path: str, at: int, example: str) -> PathError:
    """`at` is the index of the first character that is wrong."""
    return PathError(
        f"the path needs {what} here",
        place=f"column {at + 1}",
        remedy=f"write it like {example}",
        data=path,
    )
