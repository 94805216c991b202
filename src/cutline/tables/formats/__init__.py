"""One module per kind of input, each giving parts of raw cells."""
