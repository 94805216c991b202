"""The main job: split, choose terms and learner, solve, and hand over to certifying."""
