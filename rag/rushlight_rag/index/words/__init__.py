"""Words however they are spelt: their case, accents, joints and endings, and dates. Pure."""
