"""The parts of a saved file that fits and posteriors share. docs/saving.md describes the format."""
