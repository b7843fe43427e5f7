"""The table of cores, and the public function behind each command."""
