-- One row: the verdict on the scores in `fit.scores`.
select * from eval.verdict_of('fit.validation_hits', 'validation', $baselines::varchar[]);
