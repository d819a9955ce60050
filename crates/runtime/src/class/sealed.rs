//! What a sealed type says of the classes that its instances can have.

use super::Class;

impl Class {
    /// Every class that an instance can ever have, if sealing fixes them and they are all loaded.
    pub fn sealed_classes(&'static self) -> Option<Vec<&'static Class>> {
        let (mut seen, mut next) = (vec![self], 0);
        while let Some(&class) = seen.get(next) {
            next += 1;
            // Nothing checks that trusted classes keep to a seal.
            let file = class.file.filter(|_| !class.is_trusted())?;
            if class.is_final() {
                continue;
            }
            for index in file.attributes.permitted_subclasses(&file.pool)? {
                // A subtype is in the sealed type's module, and so has its loader.
                let permitted = class.loader.find_loaded(file.pool.class_name(index)?)?;
                if permitted.is_subtype_of(class) && !seen.contains(&permitted) {
                    seen.push(permitted);
                }
            }
        }
        seen.retain(|class| class.is_concrete());
        Some(seen)
    }
}
