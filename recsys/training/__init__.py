"""Everything that only training needs. No other package imports TensorFlow."""
