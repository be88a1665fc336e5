-- The request's own items that its `exclude` rule bars, and its cart.
select request, item_key from features.barred_of('batch.history', 'batch.members');
