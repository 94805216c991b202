"""The palette, apart from Matplotlib so that a lecture's numbers need not load it."""

BLUE, RED, GREEN, GREY, GOLD = "#1f66b0", "#d1492e", "#2a8a5c", "#6b7280", "#d99a14"
