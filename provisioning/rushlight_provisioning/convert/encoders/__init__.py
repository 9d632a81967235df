"""Convert BERT, XLM-RoBERTa and ModernBERT checkpoints to embedders, cross-encoders and extractors."""
