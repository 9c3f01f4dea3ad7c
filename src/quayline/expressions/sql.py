"""The stretches of SQL in which no placeholder can stand, for tags and for scripts alike."""

# An unclosed quote or comment runs to the end, which keeps the scan linear.
QUOTES_AND_COMMENTS = r"""
      (?<!\w)[eE]'(?:[^'\\]|\\.|'')*+'?
    | (?:(?<!\w)[nN])?'(?P<text>(?:[^']|'')*+)(?P<closed>')?
    | "[^"]*+"? | `[^`]*+`?
    | --[^\r\n]*+ | /\*.*?(?:\*/|\Z)
    | (?<![\w$])(?P<dollars>\$(?:[^\W\d]\w*+)?\$).*?(?:(?P=dollars)|\Z)
"""
