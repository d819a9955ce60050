//! Nests: the classes that share their private members (JVMS 5.4.4).

use super::Class;
use crate::{JResult, KnownClass, Thread};

static VIRTUAL_MACHINE_ERROR: KnownClass = KnownClass::new("java/lang/VirtualMachineError");

/// The class-file version of Java 11, which brought nests.
const FIRST_VERSION_WITH_NESTS: u16 = 55;

impl Class {
    /// A class whose claim to a nest does not hold is its own host.
    pub fn nest_host(&'static self, t: &mut Thread) -> JResult<&'static Class> {
        if let Some(host) = self.nest_host.get() {
            return Ok(host);
        }
        let file = self.file.filter(|file| file.version.major >= FIRST_VERSION_WITH_NESTS && !self.is_hidden);
        let host = match file.and_then(|file| file.attributes.nest_host(&file.pool)).map(|at| self.resolve_class(t, at))
        {
            Some(Ok(host)) if host.is_in_package_of(self) && host.lists_nest_member(self) => host,
            Some(Err(thrown)) => {
                let exception = t.catch(thrown);
                if VIRTUAL_MACHINE_ERROR.is_supertype_of(exception.class(t)) {
                    return Err(t.throw_object(exception));
                }
                self
            }
            _ => self,
        };
        Ok(self.nest_host.get_or_init(|| host))
    }

    fn lists_nest_member(&self, member: &Class) -> bool {
        self.file.is_some_and(|file| {
            file.attributes.nest_members(&file.pool).any(|index| file.pool.class_name(index) == Some(member.name))
        })
    }

    pub fn is_nestmate_of(&'static self, t: &mut Thread, other: &'static Class) -> JResult<bool> {
        Ok(self == other || self.nest_host(t)? == other.nest_host(t)?)
    }
}
