-- One row per training sample of the classic retriever: a liked item and up to 10 before it, oldest first.
create or replace view features.retrieval_samples as
select user_id, item_id, history
from features.samples_of('features.train_events', 10);
