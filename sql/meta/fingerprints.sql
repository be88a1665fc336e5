-- One row, if the warehouse began in format version 1: the fingerprint that models and runs of that version
-- have for its events then, and the one of features.summary for the same events.
create table if not exists meta.fingerprints (earlier varchar not null, fingerprint varchar not null);
