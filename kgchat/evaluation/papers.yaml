# The papers' automatic tables, as published. By data set, then by split; null is the paper's dash.
wow:
  citation: Zhan et al. (EMNLP 2021), Tables 2 and 5
  caveat: The paper does not say which tokenizer, BLEU or ROUGE it used.
  metrics: &colv [span_accuracy, perplexity, bleu_4, rouge_1, rouge_2, distinct_2]
  splits:
    seen:
      S2SA: [null, 93.85, 0.46, 12.53, 0.69, 4.81]
      Transformer: [null, 72.42, 0.39, 14.35, 1.36, 19.68]
      MemNet: [21.60, 63.52, 0.41, 16.9, 0.64, 24.16]
      PostKS: [3.66, 79.19, 0.57, 13.04, 1.17, 16.70]
      SKLS: [26.83, 52.09, 1.35, 16.87, 6.84, 23.13]
      DukeNet: [25.96, 48.33, 2.46, 19.02, 6.54, 25.67]
      PIPM: [27.75, 42.71, 2.26, 19.34, 7.36, 26.41]
      CoLV: [30.12, 39.56, 2.85, 20.62, 7.89, 29.74]
      no knowledge latent: [23.65, 46.37, 2.30, 18.41, 6.93, 26.48]
      no response latent: [26.48, 58.72, 1.75, 15.81, 4.22, 17.93]
      no heuristic matching: [24.93, 48.16, 2.06, 17.97, 7.14, 23.06]
      none of the three: [21.16, 74.62, 1.26, 14.39, 3.85, 15.39]
    unseen:
      S2SA: [null, 120.81, 0.34, 9.30, 0.76, 11.53]
      Transformer: [null, 91.41, 0.39, 12.87, 0.66, 12.15]
      MemNet: [13.82, 96.47, 0.32, 14.46, 0.82, 16.27]
      PostKS: [3.29, 152.7, 0.36, 13.15, 1.08, 13.38]
      SKLS: [16.59, 81.44, 1.05, 16.16, 4.21, 16.42]
      DukeNet: [17.49, 69.38, 1.68, 19.36, 5.23, 17.03]
      PIPM: [19.43, 65.71, 1.56, 17.60, 5.49, 17.74]
      CoLV: [18.91, 54.30, 2.12, 19.68, 6.31, 20.13]
      no knowledge latent: [14.70, 63.84, 2.14, 17.36, 5.93, 18.29]
      no response latent: [16.56, 72.57, 1.56, 12.60, 3.51, 14.96]
      no heuristic matching: [13.96, 68.29, 2.04, 15.83, 5.92, 17.25]
      none of the three: [12.74, 81.82, 1.43, 13.45, 3.20, 12.77]

holle:
  citation: Zhan et al. (EMNLP 2021), Tables 4 and 7
  caveat: >-
    The paper does not say which tokenizer, BLEU or ROUGE it used, nor whether it took one
    reference or several.
  metrics: *colv
  splits:
    test:
      S2SA: [null, 150.26, 4.84, 4.28, 2.01, 10.38]
      Transformer: [null, 120.31, 5.09, 6.72, 2.96, 14.29]
      MemNet: [22.75, 138.38, 5.49, 20.19, 10.34, 23.63]
      PostKS: [1.56, 187.20, 5.85, 15.23, 6.08, 19.74]
      SKLS: [29.25, 48.97, 17.81, 29.82, 23.19, 27.43]
      DukeNet: [30.38, 42.72, 19.15, 32.64, 19.55, 28.53]
      PIPM: [30.67, 39.22, 18.27, 30.81, 23.96, 27.20]
      CoLV: [32.65, 34.84, 20.33, 31.97, 25.84, 29.86]
      no knowledge latent: [23.94, 39.25, 18.27, 27.86, 18.92, 26.84]
      no response latent: [27.48, 56.35, 15.36, 24.01, 13.48, 22.05]
      no heuristic matching: [24.12, 45.63, 16.28, 25.86, 16.76, 24.27]
      none of the three: [14.82, 78.29, 11.05, 19.04, 11.67, 21.58]

nkd:
  citation: Liu et al. (ACL 2018), the poster's table
  caveat: The authors' files mark no split, so these 800 test dialogues may not be theirs.
  metrics:
    [factoid_entity_accuracy, factoid_entity_recall, entity_accuracy, entity_recall, entity_count]
  splits:
    test:
      LSTM: [7.8, 7.5, 2.6, 2.5, 1.65]
      HRED: [3.7, 3.9, 1.4, 1.5, 1.79]
      GenDS: [70.3, 63.1, 20.9, 17.4, 1.34]
      NKD-ori: [67.0, 56.2, 22.9, 19.7, 2.55]
      NKD-gated: [77.6, 77.3, 24.8, 25.6, 1.59]
      NKD-atte: [55.1, 46.6, 18.4, 16.0, 3.41]
