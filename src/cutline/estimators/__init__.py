"""The scikit-learn face of the learners: validate, call, store."""
