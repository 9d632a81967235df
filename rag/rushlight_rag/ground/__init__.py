"""The middleware between a conversation and a chat model. `grounder` joins the other modules."""
