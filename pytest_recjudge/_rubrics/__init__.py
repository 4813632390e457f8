"""What a judge is shown and what it answers: evidence, prompts and replies."""
