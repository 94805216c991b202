"""The public function behind each command: take keywords, do the work, write the files."""
