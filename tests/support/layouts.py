"""What the GGUF files of two recommended models say of their layers."""

GEMMA4_12B = {
    "block_count": 48,
    "embedding_length": 3840,
    "attention.head_count": 16,
    "attention.head_count_kv": [8, 8, 8, 8, 8, 1] * 8,
    "attention.key_length": 512,
    "attention.value_length": 512,
    "attention.key_length_swa": 256,
    "attention.value_length_swa": 256,
    "attention.sliding_window": 1024,
    "attention.sliding_window_pattern": [True, True, True, True, True, False] * 8,
}
QWEN35_9B = {
    "block_count": 32,
    "embedding_length": 4096,
    "attention.head_count": 16,
    "attention.head_count_kv": [0, 0, 0, 4] * 8,
    "attention.key_length": 256,
    "attention.value_length": 256,
    "full_attention_interval": 4,
    "ssm.state_size": 128,
}
