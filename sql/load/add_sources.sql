-- Notes the files that were loaded, each a pair of its name and its digest.
insert into meta.sources
select pair[1] as source_name, pair[2] as sha256 from unnest($sources::varchar[][]) as given (pair)
except
select source_name, sha256 from meta.sources;
