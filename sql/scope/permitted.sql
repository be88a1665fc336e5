-- One row per item that the run's business rules let through. `scope.matching` holds those of the predicate.
create or replace table scope.permitted as
select catalogue.*
from scope.catalogue
where
    (not $has_predicate or catalogue.item_id in (select matching.item_id from scope.matching))
    and (not $has_allow_list or catalogue.item_id in (select allowed.item_id from scope.allowed))
    and catalogue.item_id not in (select denied.item_id from scope.denied);
