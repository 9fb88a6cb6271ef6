# The figures printed in "Grounded Textual Entailment" (Vu et al. 2018), under the row and column
# names of this project's tables. They are only ever compared with computed ones.
blocks:
  - table: 1
    columns: [Entailment, Contradiction, Neutral, Total]
    rows:
      train: 182,167 181,938 181,515 545,620
      dev: 3,329 3,278 3,235 9,842
      test: 3,368 3,237 3,219 9,824
      hard: 1,058 1,135 1,068 3,261
  - table: 2
    columns:
      - Ungrounded entailment
      - Ungrounded contradiction
      - Ungrounded neutral
      - Grounded entailment
      - Grounded contradiction
      - Grounded neutral
    rows:
      test: 7 16 2 1 1 31
      hard: 6 10 1 <1 1 20
  - table: 4
    panel: Manual tags
    columns: [Test Freq, Test %, Hard Freq, Hard %]
    rows:
      Insertion: 167 32 57 32
      Generalisation: 163 31 46 26
      Entity: 107 20 37 21
      Verb: 101 19 31 18
      World knowledge: 93 18 34 19
      Quantifier: 91 17 23 13
      Paraphrase: 7 1 4 2
      Unrelated: 6 1 2 1
      Voice: 3 1 0 0
      Swap: 1 <1 1 1
  - table: 4
    panel: Automatic tags
    columns: [Test Freq, Test %, Hard Freq, Hard %]
    rows:
      Diff Tense: 7431 76 2384 ↓74
      Quantifier: 3779 39 1244 38
      Pronoun: 3203 33 979 ↓30
      Synonym: 1798 18 605 19
      Antonym: 882 9 327 ↑10
      Superlative: 304 3 106 3
      Long: 303 3 109 3
      Bare NP: 281 3 107 3
      Negation: 185 2 55 2
  - table: 5
    columns: ["LSTM [H]", LSTM, V-LSTM, BiMPM, V-BiMPM]
    rows:
      Entailment: 72.65 87.71 87.14 90.03 90.38
      Contradiction: 66.29 79.7 71.39 86.25 87.53
      Neutral: 66.36 76.79 68.06 82.79 82.91
      Overall: 68.49 81.49 75.70 86.41 86.99
  - table: 6
    columns: ["LSTM [H]", LSTM, V-LSTM, BiMPM, V-BiMPM]
    rows:
      Entailment: 31.28 72.12 69.09 80.43 81.38
      Contradiction: 25.29 60.79 46.34 77.62 76.12
      Neutral: 20.22 50.19 32.02 59.36 63.67
      Overall: 25.57 60.99 49.03 72.55 73.75
  - table: 7
    panel: Manual tags
    columns: [BiMPM, V-BiMPM]
    rows:
      Insertion: 58 63
      Generalisation: 93 89
      Entity: 95 ↓78
      Verb: 77 68
      World knowledge: 79 71
      Quantifier: 78 70
      Paraphrase: 75 75
      Unrelated: 50 50
      Swap: 0 0
  - table: 7
    panel: Automatic tags
    columns: [BiMPM, V-BiMPM]
    rows:
      Antonym: 84 84
      Bare NP: 79 75
      Quantifier: 73 73
      Diff Tense: 72 73
      Pronoun: 69 70
      Synonym: 69 71
      Long: 67 73
      Superlative: 64 63
      Negation: 51 56
  - table: 8
    input_unpublished: true
    columns: [Image mismatch, Incorrect annotation]
    rows:
      Entailment: 6.82 15.91
      Neutral: 44.58 1.20
      Contradiction: 3.80 22.78
      Overall: 24.76 12.62
  - table: 9
    columns: [V-LSTM Original, V-LSTM Foil, V-BiMPM Original, V-BiMPM Foil]
    rows:
      Entailment: 69.09 65.03 81.38 80.81
      Contradiction: 46.34 30.92 76.12 74.98
      Neutral: 32.02 31.46 63.67 63.39
      Overall: 49.03 46.92 73.75 73.08
  - table: 9
    detail: change
    columns: [V-LSTM Foil, V-BiMPM Foil]
    rows:
      Overall: -2.11 -0.67
  - table: 10
    panel: Accuracy
    columns: [V-LSTM, V-BiMPM]
    rows:
      Entailment: 40.74 51.89
      Contradiction: 30.22 40.7
      Neutral: 22.47 32.02
      Overall: 31.09 41.49
  - table: 10
    panel: Confusion
    columns: [V-LSTM, V-BiMPM]
    rows:
      Contradiction / Contradiction: 343 462
      Contradiction / *Entailment: 442 327
      Contradiction / Neutral: 350 346
      Entailment / Entailment: 431 549
      Entailment / *Contradiction: 254 166
      Entailment / Neutral: 373 343
      Neutral / Neutral: 240 342
      Neutral / Contradiction: 377 263
      Neutral / Entailment: 451 463
  - table: 11
    columns: ["LSTM [H]", LSTM, V-LSTM, VQA, BiMPM, V-BiMPM]
    rows:
      Entailment: 72.65 87.71 87.14 86.1 90.03 90.38
      Contradiction: 66.29 79.7 71.39 78.99 86.25 87.53
      Neutral: 66.36 76.79 68.06 73.56 82.79 82.91
      Overall: 68.49 81.49 75.70 79.65 86.41 86.99
  - table: 12
    columns: ["LSTM [H]", LSTM, V-LSTM, VQA, BiMPM, V-BiMPM]
    rows:
      Entailment: 31.28 72.12 69.09 67.39 80.43 81.38
      Contradiction: 25.29 60.79 46.34 59.03 77.62 76.12
      Neutral: 20.22 50.19 32.02 42.13 59.36 63.67
      Overall: 25.57 60.99 49.03 56.21 72.55 73.75
  - table: 13
    columns: [V-LSTM Original, V-LSTM Foil, V-BiMPM Original, V-BiMPM Foil, VQA Original, VQA Foil]
    rows:
      Entailment: 69.09 65.03 81.38 80.81 67.39 60.4
      Contradiction: 46.34 30.92 76.12 74.98 59.03 60.97
      Neutral: 32.02 31.46 63.67 63.39 42.13 42.79
      Overall: 49.03 46.92 73.75 73.08 56.21 54.83
  - table: 13
    detail: change
    columns: [V-LSTM Foil, V-BiMPM Foil, VQA Foil]
    rows:
      Overall: -2.11 -0.03 -1.38
  - table: 14
    panel: Accuracy
    columns: [V-LSTM, V-BiMPM, VQA]
    rows:
      Entailment: 40.74 51.89 48.11
      Contradiction: 30.22 40.7 47.05
      Neutral: 22.47 32.02 31.37
      Overall: 31.09 41.49 42.26
  - table: 14
    panel: Confusion
    columns: [V-LSTM, V-BiMPM, VQA]
    rows:
      Contradiction / Contradiction: 343 462 534
      Contradiction / *Entailment: 442 327 286
      Contradiction / Neutral: 350 346 315
      Entailment / Entailment: 431 549 509
      Entailment / *Contradiction: 254 166 188
      Entailment / Neutral: 373 343 361
      Neutral / Neutral: 240 342 335
      Neutral / Contradiction: 377 263 272
      Neutral / Entailment: 451 463 461

# The appendix's tables extend these, and a figure that they print again is counted once.
repeats: {11: 5, 12: 6, 13: 9, 14: 10}

text:
  Pairs in V-SNLI: "565,286"
  "Pairs in V-SNLI: entailment": "188,864"
  "Pairs in V-SNLI: contradiction": "188,453"
  "Pairs in V-SNLI: neutral": "187,969"
  Annotated test pairs: "527"
  "Annotated test pairs: entailment": "185"
  "Annotated test pairs: contradiction": "171"
  "Annotated test pairs: neutral": "171"
  Annotated hard pairs: "176"
  "Annotated hard pairs: entailment": "56"
  "Annotated hard pairs: contradiction": "62"
  "Annotated hard pairs: neutral": "58"
  Pairs that the image hurt: "207"
  Kappa on the relation: "0.93"
  Pi on tags: "0.63"
  Alpha on tags: "0.61"
  Kappa on tags: "0.64"
  Raw agreement on hurt pairs (%): "96"

# The first reason that fits a cell explains it. Table 0 is the running text.
reasons:
  - tables: [2]
    rows: [hard]
    status: differs
    why: >-
      The printed row does not follow from the published tags, though the test row does.
      How it was computed is not known.
  - tables: [0, 4]
    rows: [Generalisation, Quantifier, Annotated test pairs, "Annotated test pairs: entailment"]
    columns: [Test Freq, ""]
    status: differs
    why: The file of manual tags has three entailment pairs more than the paper counts.
  - tables: [4, 7]
    panel: Automatic tags
    status: differs
    why: >-
      The file gives most automatic tags a few more hard pairs than Table 4 counts, which also moves
      Table 7. The paper does not say which pairs it left out.
  - tables: [9, 13]
    rows: [Contradiction]
    columns: [V-LSTM Foil]
    status: differs
    why: A misprint. The column's overall accuracy follows only from the recomputed value.
  - tables: [0]
    rows: [Pairs that the image hurt]
    status: differs
    why: The predictions give one pair fewer, and the rows of Table 8 fit that count.
  - tables: [0, 1]
    rows:
      - train
      - Pairs in V-SNLI
      - "Pairs in V-SNLI: entailment"
      - "Pairs in V-SNLI: contradiction"
      - "Pairs in V-SNLI: neutral"
    status: cannot be recomputed
    why: This needs SNLI's whole training file, which the run was not given.
  - tables: [8]
    status: cannot be recomputed
    why: The annotations of the hurt pairs were not published.
  - tables: [9, 10, 13, 14]
    columns: [V-BiMPM, V-BiMPM Foil, V-BiMPM Foil change]
    status: cannot be recomputed
    why: No predictions were published for V-BiMPM with foils or as H+I.
  - tables: [0]
    status: cannot be recomputed
    why: The single annotators' labels were not published.
