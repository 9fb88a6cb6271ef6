# Three values choose a run. docs/settings.md explains every setting.
dataset: demo    # a folder under data_root
preset: quick    # quick, laptop or paper
model: v_bimpm   # the model that reports/metrics.json describes

data_root: data
device: auto     # auto, cpu, cuda or mps
precision: auto  # auto, float32 or bfloat16, for training
wordnet: null    # WordNet's folder, if it is not in a usual place

# The largest drop in accuracy, in points, that `gte regress` lets pass.
tolerances:
  quick: {dev: 3, test: 3, hard: 4}
  laptop: {dev: 2, test: 2, hard: 4}
  paper: {dev: 1, test: 1, hard: 2}
  published: {dev: 0, test: 0, hard: 0}  # Nothing is trained there.

presets:
  quick:
    seeds: [0]
    data:
      drop_missing_images: false
      vectors: null
    features:
      network: timm/resnet18.a1_in1k
      weights: null
      batch_size: 8
    regions:
      boxes: fixed
      network: timm/resnet18.a1_in1k
      weights: null
      shorter_side: 128
      batch_size: 16
  laptop:
    seeds: [0]
    data:
      drop_missing_images: true
      vectors: null
    features:
      network: timm/resnet50.a1_in1k
      weights: null
      batch_size: 8
    regions:
      boxes: detected
      network: facebook/detr-resnet-50
      weights: null
      shorter_side: 320
      batch_size: 4
  paper:
    seeds: [0, 1, 2]
    data:
      drop_missing_images: false
      vectors: null
    features:
      network: timm/vgg16.tv_in1k
      weights: null
      batch_size: 32
    regions:
      boxes: detected
      network: facebook/detr-resnet-50
      weights: null
      shorter_side: 800
      batch_size: 4

# `layers`, `features` and `foils` tell DVC what a model depends on.
models:
  lstm_h: {arch: lstm, grounding: h, layers: fusion, features: none, foils: none}
  lstm: {arch: lstm, grounding: none, layers: fusion, features: none, foils: none}
  v_lstm: {arch: lstm, grounding: hypothesis, layers: fusion, features: vector, foils: vector}
  v_lstm_both: {arch: lstm, grounding: both, layers: fusion, features: vector, foils: vector}
  v_lstm_hi: {arch: lstm, grounding: hi, layers: fusion, features: vector, foils: vector}
  vqa: {arch: vqa, grounding: hypothesis, layers: fusion, features: regions, foils: vector}
  vqa_both: {arch: vqa, grounding: both, layers: fusion, features: regions, foils: vector}
  vqa_hi: {arch: vqa, grounding: hi, layers: fusion, features: regions, foils: vector}
  bimpm: {arch: bimpm, grounding: none, layers: matching, features: none, foils: none}
  v_bimpm: {arch: bimpm, grounding: hypothesis, layers: matching, features: grid, foils: vector}
  v_bimpm_both: {arch: bimpm, grounding: both, layers: matching, features: grid, foils: vector}
  v_bimpm_hi: {arch: bimpm, grounding: hi, layers: matching, features: grid, foils: vector}
  esim: {arch: esim, grounding: none, layers: attention, features: none, foils: none}

# By architecture and preset. A visual model and its blind twin share their settings.
settings:
  lstm:
    quick:
      width: 64
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 12
      patience: null
    laptop:
      width: 128
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 64
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 5
      epochs: 12
      patience: 3
    paper:
      width: 512
      lowercase: false
      max_words: 300000
      new_word_count: null
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.5
      batch_size: 256
      learning_rate: 0.001
      halve_on_plateau: false
      clip_norm: null
      epochs: 100
      patience: 3
  vqa:
    quick:
      width: 32
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 8
      patience: null
    laptop:
      width: 64
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 64
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 5
      epochs: 12
      patience: 3
    paper:
      width: 512
      lowercase: false
      max_words: 300000
      new_word_count: null
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.5
      batch_size: 256
      learning_rate: 0.001
      halve_on_plateau: false
      clip_norm: null
      epochs: 100
      patience: 3
  bimpm:
    quick:
      character_inputs: 8
      character_width: 8
      context_width: 32
      perspectives: 8
      aggregation_width: 16
      aggregation: last
      lowercase: true
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.002
      halve_on_plateau: false
      clip_norm: 1
      epochs: 7
      patience: null
    laptop:
      character_inputs: 20
      character_width: 30
      context_width: 100
      perspectives: 10
      aggregation_width: 48
      aggregation: max
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.1
      batch_size: 32
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 5
      epochs: 8
      patience: 2
    paper:
      character_inputs: 20
      character_width: 100
      context_width: 100
      perspectives: 10
      aggregation_width: 300
      aggregation: last
      lowercase: true
      max_words: null
      new_word_count: 1
      train_embeddings: false
      lazy_embeddings: true
      dropout: 0.1
      batch_size: 180
      learning_rate: 0.001
      halve_on_plateau: false
      clip_norm: 50
      epochs: 10
      patience: null
  esim:
    quick:
      width: 32
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.0
      batch_size: 32
      learning_rate: 0.004
      halve_on_plateau: false
      clip_norm: 1
      epochs: 6
      patience: null
    laptop:
      width: 100
      lowercase: true
      max_words: null
      new_word_count: 2
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.2
      batch_size: 32
      learning_rate: 0.002
      halve_on_plateau: true
      clip_norm: 10
      epochs: 12
      patience: 3
    paper:
      width: 300
      lowercase: false
      max_words: null
      new_word_count: 1
      train_embeddings: true
      lazy_embeddings: true
      dropout: 0.5
      batch_size: 32
      learning_rate: 0.0004
      halve_on_plateau: true
      clip_norm: 10
      epochs: 64
      patience: 5
