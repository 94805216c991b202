"""Families of models. Each gives `select` a path of candidates, and fits the one that wins."""
