"""A turn in text: templates, history, stops, reasoning, tools and grounding."""
