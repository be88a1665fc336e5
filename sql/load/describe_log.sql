-- Records how the log is read, the roles of its attributes, and the files that were loaded.
delete from meta.log;
insert into meta.log by name
select
    $split as split,
    $is_strict as is_strict,
    $rating_min as rating_min,
    $rating_max as rating_max,
    $liked_from as liked_from,
    $low_to as low_to,
    $genre as genre_attribute,
    $unliked_events as unliked_events,
    $options as options,
    $layout as layout;

delete from meta.attributes;
insert into meta.attributes by name
select
    unnest(
        $attributes::struct(entity varchar, attribute varchar, role varchar, separator varchar)[],
        recursive := true
    );

insert into meta.sources by name
select source_name, sha256 from incoming.sources
except
select source_name, sha256 from meta.sources;
