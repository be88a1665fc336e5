-- One row per stage of `fit.validation_hits` and accuracy metric.
select stage, metric, features.exact_sum(value) / count(*) as value
from eval.accuracy_of('fit.validation_hits')
group by stage, metric
order by stage, metric;
