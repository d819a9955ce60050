//! Which classes run their `assert` statements.

use rung_runtime::{Arguments, BasicType, JResult, KnownClass, KnownField, Reference, Thread, Value};

use super::{Natives, new_string_array};
use crate::options::{Assertions, options};

pub(super) static NATIVES: Natives = &[
    ("java/lang/Class", &[("desiredAssertionStatus0", desired_status)]),
    ("java/lang/ClassLoader", &[("retrieveDirectives", directives)]),
];

impl Assertions {
    /// The rules for packages or else for classes, in order.
    fn rules_for(&self, packages: bool) -> impl DoubleEndedIterator<Item = (&str, bool)> {
        let rules = self.rules.iter().filter(move |(name, _)| name.ends_with("...") == packages);
        rules.map(|(name, is_on)| (name.strip_suffix("...").unwrap_or(name), *is_on))
    }

    /// A class's own rule wins, then that of its nearest package; among equals, the last.
    fn apply_to(&self, class: &str, is_system: bool) -> bool {
        let last_for = |packages, name: &str| self.rules_for(packages).rfind(|rule| rule.0 == name).map(|rule| rule.1);
        let packages = class.rmatch_indices('.').map(|(end, _)| &class[..end]);
        let mut packages = packages.chain((!class.contains('.')).then_some(""));
        let default = if is_system { self.system_default } else { self.user_default };
        last_for(false, class).or_else(|| packages.find_map(|package| last_for(true, package))).unwrap_or(default)
    }
}

fn desired_status(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let class = args.non_null(t, 0)?.get(t).as_class();
    Ok((class.file.is_some() && options().assertions.apply_to(&class.to_string(), class.loader.is_boot())).into())
}

fn directives(t: &mut Thread, _: Arguments) -> JResult<Value> {
    const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";
    static CLASS: KnownClass = KnownClass::new(DIRECTIVES);
    static DEFAULT: KnownField<bool> = KnownField::new(DIRECTIVES, "deflt");
    static LISTS: [(bool, KnownField<Reference>, KnownField<Reference>); 2] = [
        (false, KnownField::new(DIRECTIVES, "classes"), KnownField::new(DIRECTIVES, "classEnabled")),
        (true, KnownField::new(DIRECTIVES, "packages"), KnownField::new(DIRECTIVES, "packageEnabled")),
    ];

    let assertions = &options().assertions;
    let class = CLASS.get(t)?;
    let directives = t.new_instance(class)?;
    DEFAULT.set(directives.get(t), assertions.user_default);
    for (packages, names_field, switches_field) in &LISTS {
        let (names, switches): (Vec<&str>, Vec<bool>) = assertions.rules_for(*packages).unzip();
        let (names, switches) = (new_string_array(t, &names)?, t.new_primitive_array(BasicType::Boolean, &switches)?);
        names_field.store(t, directives, names);
        switches_field.store(t, directives, switches);
    }
    Ok(directives.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_rule_wins_then_the_last() {
        let rules = [("a.b.C", true), ("a.b...", true), ("a.b...", false), ("a...", true), ("...", true)];
        let assertions =
            Assertions { rules: rules.map(|(name, on)| (name.to_owned(), on)).into(), ..Default::default() };
        for (class, expected) in
            [("a.b.C", true), ("a.b.D", false), ("a.b.c.D", false), ("a.bc.D", true), ("Main", true), ("x.Y", false)]
        {
            assert_eq!(assertions.apply_to(class, false), expected, "{class}");
        }
    }

    #[test]
    fn system_classes_have_their_own_default() {
        let assertions = Assertions { user_default: true, ..Default::default() };
        assert!(assertions.apply_to("a.B", false) && !assertions.apply_to("a.B", true));
    }
}
