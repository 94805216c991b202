"""The hyperplane with the least cost of training mistakes, and the proof that none is better.

`geometry` restates the rows; `separation` settles separable ones, and finds conflicts in others;
`search` looks for good hyperplanes; `proof` rules out better ones; `solve` shares out the effort.
"""
