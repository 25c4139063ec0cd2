recipe: default.v1
assistant_id: lifeweave
# One model serves English, Italian and Spanish: character n-grams need no language.
language: xx

pipeline:
  - name: WhitespaceTokenizer
  - name: CountVectorsFeaturizer
    analyzer: char_wb
    min_ngram: 2
    max_ngram: 4
    strip_accents: unicode
  - name: LogisticRegressionClassifier
    max_iter: 500

policies:
  - name: RulePolicy
    enable_fallback_prediction: false
