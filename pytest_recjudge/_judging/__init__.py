"""From evidence to a judgment: rules, prompts, replies and the engine."""
