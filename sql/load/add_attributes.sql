-- Stores the roles of attributes. One that is stored keeps its role, since its values have that type.
merge into meta.attributes
using (
    select
        unnest(
            $attributes::struct(entity varchar, attribute varchar, role varchar, separator varchar)[],
            recursive := true
        )
) as given on attributes.entity = given.entity and attributes.attribute = given.attribute
when matched then update set separator = given.separator
when not matched then
    insert (entity, attribute, role, separator)
    values (given.entity, given.attribute, given.role, given.separator);
