"""What a column's name says about it."""

import re

_SUBJECT = (
    "person|patient|subject|participant|customer|client|user|applicant|borrower|speaker|probe"
    "|gallery|household"
)
_KEY = re.compile(
    rf"(.+_)?(id|uuid|key|email|surname)|id_.+|((first|last|full)_?)?name"
    rf"|({_SUBJECT})(_?(id|no|nr|num|number|name|code|ref|[ab12]))?"
    rf"|(loan|account|member|case|contract|policy)_?(id|no|nr|num|number|ref)"
)
_ROW_NUMBER = re.compile(
    r"(.+_)?(no|nr|#)|index|row|rownames|level_0|unnamed_0(_\d)?|index_level_\d"
)


def names_a_key(name: str) -> bool:
    """Whether it reads like `id`, `CustomerID`, `loan_no` or `patient`: who a row is about."""
    return bool(_KEY.fullmatch(_words(name)))


def names_an_identifier(name: str) -> bool:
    """The same, or like `index` or `No.`, which tell only together with values that all differ."""
    return names_a_key(name) or bool(_ROW_NUMBER.fullmatch(_words(name)))


def _words(name: str) -> str:
    """In lower case, with one underscore between words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return re.sub(r"[ _.:-]+", "_", spaced).strip("_")
