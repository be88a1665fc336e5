-- One row per decision on which model is live. `outcome` is promoted, forced, refused or rolled back to.
create table if not exists live.promotions (
    decided_at timestamp not null,
    model varchar not null,
    outcome varchar not null,
    live_before varchar,
    reason varchar not null
);
