"""Questions for vision-language models: read from benchmarks, put to a model, and audited."""
