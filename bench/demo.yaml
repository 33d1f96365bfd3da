# A quick tour: layers of language models, and two products from scientific code.
# Matrices are column-major; M counts output features and N tokens.
- {name: llm/gpt2-attention-bf16, transA: T, M: 2304, N: 512, K: 768, precision: bf16_r}
- {name: llm/gpt2-mlp-f16, transA: T, M: 3072, N: 512, K: 768, precision: f16_r}
- {name: llm/gpt2-heads-f16, transA: T, M: 512, N: 512, K: 64, batch_count: 12, precision: f16_r}
- {name: llm/llama-8b-prefill-bf16, transA: T, M: 4096, N: 256, K: 4096, precision: bf16_r}
- {name: llm/llama-8b-decode-bf16, transA: T, M: 4096, N: 16, K: 4096, precision: bf16_r}
- {name: science/square-f32, M: 1024, N: 1024, K: 1024, precision: f32_r}
- {name: science/lu-update-f64, M: 1536, N: 1536, K: 256, alpha: -1, beta: 1, precision: f64_r}
