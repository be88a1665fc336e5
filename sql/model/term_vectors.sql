-- One row per term of `model.terms`, and then per `word` of the items' text: what it adds to the retriever's
-- vector of an item. The last number is what it adds to the bias. A word's `rarity` is its IDF.
create or replace table model.term_vectors (word varchar, rarity float, vector float[]);
