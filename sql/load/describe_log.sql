-- Records how the log is read, the roles of its attributes, and the files that were loaded.
delete from meta.log;
insert into meta.log by name select unnest($log);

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
