"""Convert BERT, XLM-RoBERTa and ModernBERT checkpoints to embedders and cross-encoders."""
