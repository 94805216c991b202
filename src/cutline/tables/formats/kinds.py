"""What kind of file some bytes are, by how they start."""

import re

_STARTS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9]1AY",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK\x03\x04",
    "Parquet": rb"PAR1",
    "xls": rb"\xd0\xcf\x11\xe0",
    "ARFF": rb"(?i:(?:\xef\xbb\xbf)?(?:\s*%[^\n]*\n)*+\s*@relation\s)",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "Stata": rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0",
    # The rest are not read, only named.
    "SPSS": rb"\$FL[23]",
    "R data": rb"RD[XAB][23]\n|X\n\0\0\0",
    "Arrow or Feather": rb"ARROW1|FEA1",
    "ORC": rb"ORC[^ -~]",
    "Avro": rb"Obj\x01",
    "HDF5": rb"\x89HDF",
    "NumPy": rb"\x93NUMPY",
    "MATLAB": rb"MATLAB [0-9.]+ MAT-file",
    "pickle": rb"\x80[\x02-\x05]",
    "SQLite": rb"SQLite format 3",
    "DuckDB": rb".{8}DUCK[\x00-\x7f]\0",
    "Access": rb"\0\x01\0\0Standard",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "7-Zip": rb"7z\xbc\xaf",
    "RAR": rb"Rar!",
    "tar": rb".{257}ustar[\0 ]",
    "PDF": rb"%PDF-",
    "JSON": rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
    "HTML or XML": rb"(?i:(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table))",
}


def kind_of_file(start: bytes) -> str:
    found = (kind for kind, pattern in _STARTS.items() if re.match(pattern, start, re.DOTALL))
    return next(found, "text")
