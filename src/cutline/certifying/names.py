"""What a column's name says about it."""

import re

_PERSON = (
    "person|patient|subject|subj|participant|customer|client|user|applicant|borrower|speaker"
    "|student|employee|probe|gallery"
)
_NUMBER = "id|no|nr|num|number|ref|code|key"
_SUBJECT = re.compile(
    rf"id|uuid|pid|mrn|({_PERSON})(_?({_NUMBER}|name|[ab12]))?"
    rf"|(loan|account|acct|member|household|case|contract|policy)_?({_NUMBER})"
)
_KEY = re.compile(r"(.+_)?(id|uuid|key)|id_.+|email|(full_?)?name")
_PART_OF_A_NAME = re.compile(r"(first|last|given|family|sur|fore|full)_?name|name|email")
_ROW_NUMBER = re.compile(r"(.+_)?(no|nr)|index|row|rownames|level_0|unnamed_0(_\d)?|index_level_\d")


def names_a_subject(name: str) -> bool:
    """Whether it reads like `id`, `CustomerID`, `loan_no` or `patient`: who a row is about."""
    return bool(_SUBJECT.fullmatch(_words(name)))


def names_a_key(name: str) -> bool:
    """Whether it names a subject, or reads like `order_id`, which may be a mere category."""
    return names_a_subject(name) or bool(_KEY.fullmatch(_words(name)))


def names_people(name: str) -> bool:
    """Whether it names a subject, or reads like `surname`."""
    return names_a_subject(name) or bool(_PART_OF_A_NAME.fullmatch(_words(name)))


def names_an_identifier(name: str) -> bool:
    """Whether it names a key, or reads like `index` or `No.`."""
    return names_a_key(name) or bool(_ROW_NUMBER.fullmatch(_words(name)))


def _words(name: str) -> str:
    """The name in lower case, with one underscore between words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("#", "_no")
    return re.sub(r"[ _.:-]+", "_", spaced).strip("_")
